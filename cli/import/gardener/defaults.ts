import type { Draft } from '../draft.ts';

const POOL_LABEL = 'worker.gardener.cloud/pool';

const DIFFERENCES = [
  'Gardener turns off source/destination checks, copies labels to tags, and sets a few labels beside worker.gardener.cloud/pool; nodeyard does not. For the tags, set autoscaler.labelsAsTags.',
  "Gardener's own limit of pods, kubelet reservations, timeouts for joining and draining, health checks and automatic image updates give way to those of the EKS image and of nodeyard, unless the pool sets them.",
];

/** Writes out what Gardener assumes where the pool is silent, and names what is not carried over. */
export function applyDefaults(draft: Draft): void {
  const { group, document } = draft;
  draft.fill('update.maxSurge', 1);
  draft.fill('update.maxUnavailable', 0);
  if (!group.get('providerConfig', 'instanceMetadataOptions')) draft.fill('metadata.hopLimit', 2);
  // Workloads select their pool by this label.
  const name = group.get('name');
  if (name && draft.get('name') && !group.get('labels', POOL_LABEL))
    draft.put('labels', POOL_LABEL, draft.get('name'), name);
  for (const message of DIFFERENCES) draft.note(document, 'DefaultDiffers', message);
}
