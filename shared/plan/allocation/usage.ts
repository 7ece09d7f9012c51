import { stated } from '../../spec/dollars.ts';
import type { RebalanceReport, ReservationUse } from '../../spec/rebalance.ts';
import { sum } from '../../spec/sum.ts';
import { fitsPlacement, isPoolable } from '../reservations/reservation.ts';
import { endsBefore, type Holding, isInPool } from './estate.ts';
import type { LocationSurvey, SurveyedGroup, SurveyedNode } from './survey.ts';

const iso = (time: number | undefined): string | undefined =>
  time === undefined ? undefined : new Date(time).toISOString();

function groupsByReservation(surveys: LocationSurvey[]): Map<string, Map<string, number>> {
  const users = new Map<string, Map<string, number>>();
  for (const { id, nodes } of surveys.flatMap(({ groups }) => groups)) {
    for (const { reservationId } of nodes) {
      if (!reservationId) continue;
      const counts = users.get(reservationId) ?? new Map<string, number>();
      users.set(reservationId, counts.set(id, (counts.get(id) ?? 0) + 1));
    }
  }
  return users;
}

export function usageOf(
  holdings: Holding[],
  surveys: LocationSurvey[],
  soon: number,
): Omit<ReservationUse, 'idleSlotHours'>[] {
  const users = groupsByReservation(surveys);
  return holdings.map((holding) => {
    const { id, owner, region, zone, zoneId, instanceType, kind, state, total, free } = holding;
    return {
      ...{ id, owner, region, zone, zoneId, instanceType, kind, state, total },
      used: state === 'active' ? total - free : 0,
      idle: free,
      startsAt: iso(holding.startsAt),
      endsAt: iso(holding.endsAt),
      endsSoon: endsBefore(holding, soon),
      groups: [...(users.get(id) ?? [])].map(([group, nodes]) => ({ id: group, nodes })),
    };
  });
}

/** A slot fits a node in its own zone, or in any zone that the node's pooled group could move to. */
function couldHold(holding: Holding, node: SurveyedNode, { pool }: SurveyedGroup, account: string): boolean {
  const mayMoveThere =
    pool?.mayRelocate && pool.profile.zoneIds.includes(holding.zoneId) && isInPool(holding, account, pool.tags);
  return (
    (holding.zoneId === node.zoneId || Boolean(mayMoveThere)) &&
    holding.platform === node.platform &&
    holding.tenancy === node.tenancy &&
    fitsPlacement(holding, pool?.profile.placementGroup)
  );
}

/** On-Demand nodes, of pooled groups or not, beside an idle slot that fits them. Each slot counts once. */
export function paidTwice(
  holdings: Holding[],
  surveys: LocationSurvey[],
  costOf: (reservationId: string, slots: number) => number | null,
): RebalanceReport['paidTwice'] {
  const idle = new Map<string, { holding: Holding; left: number }[]>();
  for (const holding of holdings.filter((one) => isPoolable(one) && one.free > 0)) {
    const slots = { holding, left: holding.free };
    for (const account of holding.viewers.keys()) {
      const key = `${account} ${holding.region} ${holding.instanceType}`;
      idle.set(key, [...(idle.get(key) ?? []), slots]);
    }
  }

  return surveys.flatMap(({ account, region, groups }) =>
    groups.flatMap((group) => {
      const matched: string[] = [];
      for (const node of group.nodes.filter(({ reservationId }) => !reservationId)) {
        const candidates = idle.get(`${account} ${region} ${node.instanceType}`);
        const slots = candidates?.find(({ holding, left }) => left > 0 && couldHold(holding, node, group, account));
        if (!slots) continue;
        slots.left -= 1;
        matched.push(slots.holding.id);
      }
      if (matched.length === 0) return [];
      const costHourly = stated(sum(matched.map((id) => costOf(id, 1) ?? Number.NaN)));
      return [{ group: group.id, nodes: matched.length, reservations: [...new Set(matched)], costHourly }];
    }),
  );
}
