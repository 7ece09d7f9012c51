import ipaddr from 'ipaddr.js';

/** Whether two ranges have an address in common. */
export function overlap(one: string, other: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr.parseCIDR(one), ipaddr.parseCIDR(other)];
  return a.kind() === b.kind() && a.match(b, Math.min(aBits, bBits));
}

/** Whether every address of `inner` is in `outer`. */
export const within = (inner: string, outer: string): boolean =>
  overlap(inner, outer) && ipaddr.parseCIDR(inner)[1] >= ipaddr.parseCIDR(outer)[1];

/** Whether the ranges together hold every address of `range`. */
export function covered(range: string, ranges: string[]): boolean {
  if (ranges.some((outer) => within(range, outer))) return true;
  const parts = [...new Set(ranges)].filter((part) => within(part, range));
  const widest = parts.filter((part) => !parts.some((other) => other !== part && within(part, other)));
  const share = (cidr: string): number => 2 ** -ipaddr.parseCIDR(cidr)[1];
  return widest.reduce((sum, part) => sum + share(part), 0) >= share(range);
}
