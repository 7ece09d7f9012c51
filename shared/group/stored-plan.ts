import type { Aws } from '../aws/clients.ts';
import { discover } from '../aws/discover/discover.ts';
import { unlessFailed } from '../aws/errors.ts';
import { isRequested } from '../nodes/budget.ts';
import { chooseSite } from '../plan/network/site.ts';
import type { ReservationTarget } from '../plan/reservations/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { isSame } from '../spec/is-same.ts';
import type { Problem } from '../spec/problem.ts';
import type { StoredPlan } from '../store/group-items.ts';
import type { RunRecord } from '../store/group-record.ts';
import { isRollingBack } from '../store/group-record.ts';
import { atAskedSize, contextFor } from './assess.ts';
import { replaceWhatEksCannotRoll } from './eks-limits.ts';
import { slotsUnder, withRoomToRoll } from './eks-strategy.ts';
import { scopeFor } from './inventory.ts';

function mayReplaceNodes(record: RunRecord): boolean {
  const { planId, lastGoodPlanId } = record.inventory;
  return isRollingBack(record) || planId !== lastGoodPlanId || Object.values(record.disruptions).some(isRequested);
}

async function reservationsNow(
  aws: Aws,
  record: RunRecord,
  { request }: StoredPlan,
  lives: LiveUnit[],
): Promise<ReservationTarget | undefined> {
  const context = contextFor(aws, record, lives, []);
  const facts = request && (await unlessFailed(discover(aws, request, context)));
  return facts && chooseSite(atAskedSize(request, record), facts, context).reservation;
}

/**
 * A plan from earlier, as it can be carried out now, and the reservation slots that the group can hold. Others take and give
 * back slots, so they are counted again before any node is replaced. The plan is the same object if nothing else has changed.
 */
export async function fitStoredPlan(
  aws: Aws,
  record: RunRecord,
  stored: StoredPlan,
  lives: LiveUnit[],
): Promise<{ plan: StoredPlan; problems: Problem[]; slots?: number }> {
  const scope = scopeFor(aws, record);
  const isLimited = stored.capacity.freeSlots !== undefined;
  if (!isLimited || !mayReplaceNodes(record)) {
    const fitted = await replaceWhatEksCannotRoll(scope, record, stored, lives);
    return { ...fitted, slots: isLimited ? record.inventory.slots : undefined };
  }

  const now = await reservationsNow(aws, record, stored, lives);
  const { freeSlots, zoneSlots } = now?.capacity ?? stored.capacity;
  const slots = now ? slotsUnder({ ...stored, capacity: now.capacity }, lives) : record.inventory.slots;
  const counted = isSame(zoneSlots, stored.capacity.zoneSlots)
    ? stored
    : { ...stored, capacity: { ...stored.capacity, freeSlots: freeSlots ?? 0, zoneSlots } };
  const fitted = await replaceWhatEksCannotRoll(scope, record, withRoomToRoll(record, counted, lives, slots), lives);
  // A group whose nodes all work is not taken back into too few slots. From a change under way, that is the way out.
  const { planId, lastGoodPlanId } = record.inventory;
  const leavesGoodPlan = isRollingBack(record) && planId !== lastGoodPlanId;
  const tooSmall = now?.problems.filter(({ code }) => leavesGoodPlan && code === 'ReservationTooSmall') ?? [];
  return { plan: fitted.plan, problems: [...fitted.problems, ...tooSmall], slots };
}
