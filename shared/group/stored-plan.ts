import type { Aws } from '../aws/clients.ts';
import { discover } from '../aws/discover/discover.ts';
import { unlessFailed } from '../aws/errors.ts';
import { isRequested } from '../nodes/budget.ts';
import { chooseSite } from '../plan/network/site.ts';
import type { CapacityPlan } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { isSame } from '../spec/is-same.ts';
import type { Problem } from '../spec/problem.ts';
import type { StoredPlan } from '../store/group-items.ts';
import type { RunRecord } from '../store/group-record.ts';
import { isRollingBack } from '../store/group-record.ts';
import { contextFor } from './assess.ts';
import { replaceWhatEksCannotRoll } from './eks-limits.ts';
import { slotsUnder, withRoomToRoll } from './eks-strategy.ts';
import { scopeFor } from './inventory.ts';

function mayReplaceNodes(record: RunRecord): boolean {
  const { planId, lastGoodPlanId } = record.inventory;
  return isRollingBack(record) || planId !== lastGoodPlanId || Object.values(record.disruptions).some(isRequested);
}

async function capacityNow(
  aws: Aws,
  record: RunRecord,
  { request }: StoredPlan,
  lives: LiveUnit[],
): Promise<CapacityPlan | undefined> {
  const context = contextFor(aws, record, lives, []);
  const facts = request && (await unlessFailed(discover(aws, request, context)));
  return facts && chooseSite(request, facts, context).reservation.capacity;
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

  const { freeSlots, zoneSlots = stored.capacity.zoneSlots } = (await capacityNow(aws, record, stored, lives)) ?? {};
  const counted = {
    ...stored,
    capacity: { ...stored.capacity, freeSlots: freeSlots ?? stored.capacity.freeSlots, zoneSlots },
  };
  const slots = freeSlots === undefined ? record.inventory.slots : slotsUnder(counted, lives);
  const plan = withRoomToRoll(record, isSame(zoneSlots, stored.capacity.zoneSlots) ? stored : counted, lives, slots);
  return { ...(await replaceWhatEksCannotRoll(scope, record, plan, lives)), slots };
}
