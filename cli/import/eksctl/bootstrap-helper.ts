import type { Field } from '../../input/field.ts';
import type { Draft } from '../draft.ts';
import { unsupported } from '../mapping.ts';

const LOADS_VARIABLES =
  /^[ \t]*(?:source|\.) +["']?(?:\/var\/lib\/cloud\/scripts\/eksctl\/bootstrap\.helper\.sh|\/etc\/eksctl\/kubelet\.env)["']?[ \t]*(?:\r?\n|$)/gm;

const EKSCTL_FILE = /^[^#\n]*?((?:\/var\/lib\/cloud\/scripts|\/etc)\/eksctl\/[\w.-]+)/m;

const LIFECYCLE_LABEL = 'node-lifecycle';
const METADATA = 'http://169.254.169.254/latest';

/** What eksctl's helper defines beyond what `userData.bootstrap` is given. A later entry may use an earlier one. */
const DEFINITIONS: [name: string, lines: string[]][] = [
  ['TOKEN', [`TOKEN=$(curl -sS -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 300' ${METADATA}/api/token)`]],
  ['get_metadata', [`get_metadata() { curl -sS -H "X-aws-ec2-metadata-token: $TOKEN" "${METADATA}/meta-data/$1"; }`]],
  ['INSTANCE_ID', ['INSTANCE_ID=$(get_metadata instance-id)']],
  ['INSTANCE_LIFECYCLE', ['INSTANCE_LIFECYCLE=$(get_metadata instance-life-cycle)']],
  [
    'NODE_LABELS',
    [`NODE_LABELS="${LIFECYCLE_LABEL}=$INSTANCE_LIFECYCLE,$NODE_LABELS"`, `NODE_LABELS="\${NODE_LABELS%,}"`],
  ],
  // kubelet adds up the labels of a flag that is repeated.
  [
    'KUBELET_EXTRA_ARGS',
    [`KUBELET_EXTRA_ARGS="--node-labels=${LIFECYCLE_LABEL}=$INSTANCE_LIFECYCLE $KUBELET_EXTRA_ARGS"`],
  ],
  ['KUBELET_ARGS', ['read -ra KUBELET_ARGS <<<"$KUBELET_EXTRA_ARGS"']],
  ['KUBELET_CONFIG', ['KUBELET_CONFIG=/etc/kubernetes/kubelet/kubelet-config.json']],
  // kubeletExtraConfig has become kubelet.config, so there is nothing left for the script to merge.
  ['KUBELET_EXTRA_CONFIG', ['KUBELET_EXTRA_CONFIG=$(mktemp)', `echo '{}' >"$KUBELET_EXTRA_CONFIG"`]],
  ['TMP_KUBE_CONF', ['TMP_KUBE_CONF=$(mktemp)']],
];

/** Only those that the script uses, so that the check for kubelet settings which a script drops still sees the truth. */
function definitionsFor(script: string): string {
  let lines: string[] = [];
  for (const [name, own] of DEFINITIONS.toReversed()) {
    if (new RegExp(`\\b${name}\\b`).test([script, ...lines].join('\n'))) lines = [...own, ...lines];
  }
  return lines.map((line) => `${line}\n`).join('');
}

/** eksctl writes these files to a node, and nodeyard does not. */
export function refuseEksctlFiles(field: Field, script: string): void {
  const path = EKSCTL_FILE.exec(script)?.[1];
  if (path) throw unsupported(field, `it uses ${path}, which only eksctl puts on a node.`);
}

/** The script with what it takes from eksctl's helper written out. */
export function withoutHelper(field: Field, draft: Draft): string {
  const rest = field.text().replace(LOADS_VARIABLES, '');
  refuseEksctlFiles(field, rest);
  if (rest === field.text()) return rest;
  const message = "eksctl's bootstrap.helper.sh is not loaded: nodeyard and the script itself set its variables.";
  draft.note(field, 'Rewritten', message);
  let definitions = definitionsFor(rest);
  return field.text().replace(LOADS_VARIABLES, () => {
    const once = definitions;
    definitions = '';
    return once;
  });
}

const PLAIN_CALL = `/etc/eks/bootstrap.sh "$CLUSTER_NAME" --b64-cluster-ca "$B64_CLUSTER_CA" \\
  --apiserver-endpoint "$API_SERVER_URL" --dns-cluster-ip "$CLUSTER_DNS" --kubelet-extra-args "$KUBELET_EXTRA_ARGS"
`;

/** Unset where only the instance itself can tell. */
function lifecycleOf(draft: Draft): string | undefined {
  if (draft.get('capacity.block')) return undefined;
  if (!draft.get('capacity.spot')) return 'on-demand';
  return draft.get('capacity.onDemand.percentage') || draft.get('capacity.onDemand.base') ? undefined : 'spot';
}

/** eksctl's own bootstrap script labels a node by how it was bought. It runs on Ubuntu, and on self-managed AL2. */
export function labelLifecycle(draft: Draft): void {
  const { group } = draft;
  const family = draft.get('image.family');
  const runsScript = family === 'ubuntu' || (family === 'al2' && draft.get('type') === 'self-managed');
  if (!runsScript || group.get('overrideBootstrapCommand') || group.get('labels', LIFECYCLE_LABEL)) return;
  const from = group.get('amiFamily') ?? group;
  const lifecycle = lifecycleOf(draft);
  if (lifecycle) draft.put('labels', LIFECYCLE_LABEL, lifecycle, from);
  else draft.set('userData.bootstrap', `#!/bin/bash\n${definitionsFor(PLAIN_CALL)}${PLAIN_CALL}`, from);
}
