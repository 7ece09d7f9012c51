import { readFlag } from '../../../shared/spec/kubelet/flags.ts';
import { taint, taintText } from '../../../shared/spec/request/taints.ts';
import type { Field } from '../../input/field.ts';
import type { Draft } from '../draft.ts';

const LIMIT = 'kubelet.maxPods';
const FLAGS = 'userData.nodeConfig.kubelet.flags';

/** Where a file can speak in kubelet's own terms, and the field that it does so in. */
const CONFIGS = {
  'kubelet.config': 'kubeletExtraConfig',
  'userData.nodeConfig.kubelet.config': 'overrideBootstrapCommand',
};

/** What is no taint is kept as it is, for the request's own check. */
function textOf(written: unknown): unknown {
  const { data } = taint.safeParse(written);
  return data ? taintText(data) : written;
}

function addTaints(draft: Draft, taints: unknown[], from: Field): void {
  for (const one of taints) {
    const known = ((draft.get('taints') ?? []) as unknown[]).map(textOf);
    if (!known.includes(textOf(one))) draft.append('taints', one, from);
  }
}

/** Whether a field of the request has taken the flag's place. */
function liftFlag(draft: Draft, flag: unknown, from: Field): boolean {
  const { name, text = '' } = readFlag(String(flag));
  if (name === 'register-with-taints' && /^\S+$/.test(text)) {
    addTaints(draft, text.split(',').filter(Boolean), from);
    return true;
  }
  if (name !== 'max-pods' || !/^\d+$/.test(text)) return false;
  draft.fill(LIMIT, Number(text), from);
  return draft.get(LIMIT) === Number(text);
}

function liftFlags(draft: Draft): void {
  const flags = draft.get(FLAGS);
  const from = draft.group.get('overrideBootstrapCommand');
  if (!from || !Array.isArray(flags)) return;
  const rest = flags.filter((flag) => !liftFlag(draft, flag, from));
  if (rest.length > 0) draft.set(FLAGS, rest);
  else if (flags.length > 0) draft.remove(FLAGS);
}

/** The last of two flags holds, so this one goes after the arguments that EKS passes. */
const limitScript = (limit: unknown): string => `#!/bin/bash
sed -i '/KUBELET_EXTRA_ARGS=[$]2/a KUBELET_EXTRA_ARGS+=" --max-pods=${limit}"' /etc/eks/bootstrap.sh
`;

/** EKS makes the bootstrap call of a stock managed AL2 group, so eksctl edits bootstrap.sh ahead of it. */
function limitManagedAl2(draft: Draft): void {
  const from = draft.group.get('maxPodsPerNode');
  const isStock = !['image.id', 'image.ssmParameter', 'launchTemplate'].some((path) => draft.get(path));
  const limit = draft.get(LIMIT);
  if (!from || !limit || !isStock || draft.get('type') !== 'managed' || draft.get('image.family') !== 'al2') return;
  draft.remove(LIMIT);
  draft.append('userData.before', limitScript(limit), from);
  const message =
    "As in eksctl, a command edits the image's bootstrap.sh to set maxPodsPerNode. Reserved memory does not follow it.";
  draft.note(from, 'Rewritten', message);
}

/** A request has one field for taints and one for the pod limit. Limits that differ stay, and are refused. */
export function liftKubeletSettings(draft: Draft): void {
  liftFlags(draft);
  for (const [path, key] of Object.entries(CONFIGS)) {
    const taints = draft.get(`${path}.registerWithTaints`);
    if (Array.isArray(taints) && taints.length > 0) {
      addTaints(draft, taints, draft.group.get(key) ?? draft.group);
      draft.remove(`${path}.registerWithTaints`);
    }
    if (draft.get(LIMIT) && draft.get(LIMIT) === draft.get(`${path}.maxPods`)) draft.remove(`${path}.maxPods`);
  }
  limitManagedAl2(draft);
}
