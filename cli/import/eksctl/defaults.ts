import type { Volume } from '../../../shared/spec/request/machine.ts';
import type { Draft } from '../draft.ts';
import { labelLifecycle } from './bootstrap-helper.ts';
import { DEFAULT_VOLUME_SIZE } from './fields.ts';

const DEFAULT_TYPE = 'm5.large';
const DEFAULT_COUNT = 2;
const DEFAULT_IOPS = 100;

function fillSize(draft: Draft): void {
  const { min, desired, max } = (draft.get('size') ?? {}) as Record<string, number | undefined>;
  const lower = min ?? desired ?? DEFAULT_COUNT;
  const upper = max ?? Math.max(desired ?? lower, draft.get('type') === 'managed' ? 1 : 0);
  draft.set('size', { min: lower, ...(desired !== undefined && { desired }), max: upper });
}

function fillIops(draft: Draft): void {
  const volumes = [draft.get('volumes.root'), draft.get('volumes.data')].flat() as (Volume | undefined)[];
  for (const volume of volumes) if (volume?.type === 'io1' || volume?.type === 'io2') volume.iops ??= DEFAULT_IOPS;
}

function fillNameTag(draft: Draft): void {
  const prefix = draft.group.get('instancePrefix');
  const name = draft.group.get('instanceName');
  const from = name ?? prefix;
  if (!from) return;
  const cluster = draft.get('cluster.name');
  const parts = [prefix?.text(), name?.text() || `${cluster}-${draft.get('name')}-Node`];
  draft.put('tags', 'Name', parts.filter(Boolean).join('-'), from);
}

/** eksctl gives a role that it creates Session Manager, unless the file lists the policies. */
function fillPolicies(draft: Draft): void {
  const listsPolicies = draft.group.get('iam', 'attachPolicyARNs')?.items().length;
  if (listsPolicies || draft.get('iam.role') || draft.get('iam.instanceProfile')) return;
  draft.append('iam.policies', 'AmazonSSMManagedInstanceCore', draft.group);
}

/** Writes out what eksctl assumes where the file is silent, since nodeyard's own defaults differ. */
export function applyDefaults(draft: Draft): void {
  fillSize(draft);
  fillIops(draft);
  fillNameTag(draft);
  fillPolicies(draft);
  if (draft.get('launchTemplate')) return;

  if (!draft.get('instanceRequirements')) draft.fill('instanceTypes', [DEFAULT_TYPE]);
  if (draft.get('image.id') || draft.get('image.ssmParameter')) draft.fill('image.family', 'al2023');
  draft.fill('volumes.root.size', DEFAULT_VOLUME_SIZE);
  draft.fill('metadata.hopLimit', 2);
  labelLifecycle(draft);
  // On Bottlerocket, SSH reaches the admin container.
  if (draft.get('image.family') === 'bottlerocket' && draft.get('ssh')) {
    draft.fill('userData.bottlerocket.host-containers.admin.enabled', true);
  }
}
