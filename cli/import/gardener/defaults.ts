import type { Draft } from '../draft.ts';

const POOL_LABEL = 'worker.gardener.cloud/pool';

const DIFFERENCES = [
  'Gardener turns off source/destination checks, copies labels to tags, and sets a few labels beside worker.gardener.cloud/pool; nodeyard does not. For the tags, set autoscaler.labelsAsTags.',
  "Gardener's own limit of pods, kubelet reservations, timeouts for joining and draining, health checks and automatic image updates give way to those of the EKS image and of nodeyard, unless the pool sets them.",
];

const GRACE_PERIOD = '1m30s';
const LOW_MARK = { gardener: 40, kubelet: 80 };

/** Gardener's defaults for the settings that kubelet takes only in pairs, where the file gives one half. */
export function completeKubelet(draft: Draft): void {
  if (Number(draft.get('kubelet.config.imageGCHighThresholdPercent')) <= LOW_MARK.kubelet)
    draft.fill('kubelet.config.imageGCLowThresholdPercent', LOW_MARK.gardener);
  const signals = Object.keys(draft.get('kubelet.config.evictionSoft') ?? {});
  const periods = 'kubelet.config.evictionSoftGracePeriod';
  const given = Object(draft.get(periods));
  draft.set(periods, { ...given, ...Object.fromEntries(signals.map((key) => [key, given[key] ?? GRACE_PERIOD])) });
}

/** Writes out what Gardener assumes where the pool is silent, and names what is not carried over. */
export function applyDefaults(draft: Draft): void {
  const { group, document } = draft;
  draft.fill('update.maxSurge', 1);
  draft.fill('update.maxUnavailable', 0);
  if (!group.get('providerConfig', 'instanceMetadataOptions')) draft.fill('metadata.hopLimit', 2);
  completeKubelet(draft);
  // Workloads select their pool by this label.
  const name = group.get('name');
  if (name && draft.get('name') && !group.get('labels', POOL_LABEL))
    draft.put('labels', POOL_LABEL, draft.get('name'), name);
  for (const message of DIFFERENCES) draft.note(document, 'DefaultDiffers', message);
}
