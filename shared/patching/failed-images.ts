import type { Pins } from '../plan/types.ts';
import type { Cause } from '../spec/status.ts';
import type { RunRecord } from '../store/group-record.ts';

const IMAGES_KEPT = 10;

/** A shortage, a quota, a missing right or a passing error says nothing against an image. */
const isOfNodes = (cause: Cause): boolean => cause.class === 'Invalid' || cause.code === 'UpdateFailed';

/**
 * The group's notes once it has gone back to `pins`, after a failure or, without a cause, by somebody's order. It does not
 * take the image that it leaves again by itself. The first failure of a run of them is the image's, and holds for all groups.
 */
export function afterReturn({ desired, patching }: RunRecord, pins: Pins, cause?: Cause): RunRecord['patching'] {
  if (!patching) return undefined;
  const { isUnderWay, failedImages = [], failures = 0 } = patching;
  const left = desired.pins.image?.id;
  const returned = { ...patching, isUnderWay: undefined };
  if (!left || left === pins.image?.id || (cause && !isOfNodes(cause))) return returned;
  return {
    ...returned,
    failedImages: [...failedImages, left].slice(-IMAGES_KEPT),
    ...(cause && isUnderWay && { failures: failures + 1, blamed: failures === 0 ? left : undefined }),
  };
}
