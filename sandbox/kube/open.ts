import { type Context, extension } from '../aws/context.ts';
import { own, type Table } from '../aws/state/wire.ts';
import { partitionOf } from '../aws/zones.ts';
import { installRbac } from './api/rbac.ts';
import { editMappings } from './aws-auth.ts';
import type { Kube, KubeState } from './state.ts';
import { save } from './store.ts';

const MEMBER_ROLE = 'nodeyard-member';

/** A cluster starts as onboarding leaves it. */
function furnish(kube: Kube): void {
  for (const name of ['default', 'kube-system', 'kube-public', 'kube-node-lease']) {
    save(kube, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
  installRbac(kube, ['nodes', 'aws-auth', 'addons']);
}

function mapMemberRole(kube: Kube): void {
  const { account, region } = kube.context;
  const rolearn = `arn:${partitionOf(region.name)}:iam::${account.id}:role/${MEMBER_ROLE}`;
  editMappings(kube, (mappings) => [
    ...mappings,
    { rolearn, username: 'nodeyard:{{SessionName}}', groups: ['nodeyard-readers'] },
  ]);
}

/** The inside of a cluster. A world may describe it before the cluster itself is stated or assumed. */
export function openKube(context: Context, name: string): Kube {
  const states = extension<Table<KubeState>>(context.region, 'kubernetes', () => ({}));
  const known = own(states, name);
  const state: KubeState = known ?? {
    version: 0,
    daemonSetVersion: 0,
    settings: {},
    objects: {},
    machines: {},
    lives: {},
    evicted: [],
    killed: [],
  };
  states[name] = state;
  const kube = { context, name, state, eks: own(context.region.clusters, name) };
  if (!known) furnish(kube);
  if (kube.eks && !state.onboarded) {
    state.onboarded = true;
    if (kube.eks.accessConfig.authenticationMode === 'CONFIG_MAP') mapMemberRole(kube);
  }
  return kube;
}
