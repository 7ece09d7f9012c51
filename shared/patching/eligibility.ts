import { followsSpec, isUnattended } from '../group/operation.ts';
import { stateOf } from '../group/status.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { nextStart } from './window.ts';

const DEFAULT_AFTER_SECONDS = 3 * 86_400;
/** After a failure or a refusal. With a window of usual length, that means the next one. */
const RETRY_AFTER_MS = 6 * 3_600_000;

/** One of the images that a group's source has named. */
export interface PublishedImage {
  id: string;
  createdAt: number;
  release?: string;
  /** Where the name of a custom image tells it. */
  kubernetesVersion?: string;
}

/** How old an image must be for the group to take it. Unset for a group that takes none by itself. */
export function ageWanted({ image: { autoUpgrade } }: Spec): number | undefined {
  if (!autoUpgrade) return undefined;
  return 1000 * ((autoUpgrade === true ? undefined : autoUpgrade.after) ?? DEFAULT_AFTER_SECONDS);
}

/** Whether the group would take the image, now that it is as old as it is. */
export function wants({ desired: { spec, pins }, patching }: GroupRecord, image: PublishedImage): boolean {
  const { id, createdAt = 0, kubernetesVersion } = pins.image ?? {};
  return (
    image.id !== id &&
    image.createdAt > createdAt &&
    Date.now() >= image.createdAt + (ageWanted(spec) ?? Infinity) &&
    (image.kubernetesVersion ?? kubernetesVersion) === kubernetesVersion &&
    !patching?.failedImages?.includes(image.id)
  );
}

/** Nothing of anybody else's is under way, unfinished or failed, and nodes of it worked at the last look. */
export function isFree(record: GroupRecord): boolean {
  const { owner, operation, desired, status, inventory, patching } = record;
  const state = stateOf(record);
  const isSound = state === 'Ready' || (state === 'Degraded' && isUnattended(desired.request));
  const isServing = (status.reading?.trouble?.code ?? 'NodesNotReady') === 'NodesNotReady';
  const isFinished = inventory.planId === inventory.lastGoodPlanId || Boolean(patching?.isUnderWay);
  return !owner && !operation && !desired.paused && isSound && isFinished && followsSpec(record) && isServing;
}

/** The first moment from `now` on at which an automatic upgrade of the group may start or go on. */
export function mayStartAt({ desired, status, patching }: GroupRecord, now: number): number {
  const failedAt = desired.request.automatic && status.cause ? status.updatedAt : 0;
  const notBefore = Math.max(failedAt, patching?.obstacle?.at ?? 0) + RETRY_AFTER_MS;
  return nextStart(desired.spec.update.window, Math.max(now, notBefore));
}

export const isDue = (record: GroupRecord, now = Date.now()): boolean =>
  isFree(record) && mayStartAt(record, now) <= now;
