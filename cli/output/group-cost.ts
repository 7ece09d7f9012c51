import type { GroupCost } from '../../shared/spec/cost.ts';
import { counted } from '../../shared/spec/counted.ts';
import { dollars, HOURS_IN_MONTH, knownSum } from '../../shared/spec/dollars.ts';

const fromTo = (before: string, after: string): string => (before === after ? after : `${before} → ${after}`);

/** A line for the cost, and one for each thing that it leaves out. */
export function costText(cost: GroupCost): string {
  const { hourly, hourlyBefore = hourly, maxHourly, reservedHourly, nodes, unpriced = [] } = cost;
  const most = maxHourly ? `, ${dollars(maxHourly)} at size.max` : '';
  const slots = reservedHourly === null ? '' : ` (${dollars(reservedHourly)} an hour)`;
  const amount = fromTo(dollars(hourlyBefore), dollars(hourly));
  return [
    hourly === null ? `${amount}${most}` : `${amount} an hour${most}, at list prices`,
    nodes.reserved > 0 && `${counted(nodes.reserved, 'node')} in reservations: already paid for${slots}`,
    nodes.prepaid > 0 && `${counted(nodes.prepaid, 'node')} in a Capacity Block: prepaid`,
    ...unpriced,
  ]
    .filter(Boolean)
    .join('\n');
}

/** What a whole plan does to the bill, if anything. A group with an unknown price is left out on both sides. */
export function costSummary(groups: { cost?: GroupCost }[]): string | undefined {
  const known = groups.flatMap(({ cost }) => (cost && cost.hourly !== null && cost.hourlyBefore !== null ? cost : []));
  const before = knownSum(known.map(({ hourlyBefore }) => hourlyBefore)) ?? 0;
  const after = knownSum(known.map(({ hourly }) => hourly)) ?? 0;
  if (after === before) return undefined;
  const monthly = `${dollars(Math.abs(after - before) * HOURS_IN_MONTH)} a month ${after > before ? 'more' : 'less'}`;
  const unknown = groups.length - known.length;
  const without = unknown > 0 ? `, without ${counted(unknown, 'group')} of unknown cost` : '';
  return `Cost: ${fromTo(dollars(before), dollars(after))} an hour, ${monthly}, at list prices${without}.`;
}
