import ipaddr from 'ipaddr.js';

/** `parseCIDR` tries IPv6 first, and the exception that it catches costs a hundred times the parsing. */
const parse = (cidr: string): [ipaddr.IPv4 | ipaddr.IPv6, number] =>
  (cidr.includes(':') ? ipaddr.IPv6 : ipaddr.IPv4).parseCIDR(cidr);

/** Whether two ranges have an address in common. */
export function overlap(one: string, other: string): boolean {
  const [[a, aBits], [b, bBits]] = [parse(one), parse(other)];
  return a.kind() === b.kind() && a.match(b, Math.min(aBits, bBits));
}

/** Whether every address of `inner` is in `outer`. */
export const within = (inner: string, outer: string): boolean =>
  overlap(inner, outer) && parse(inner)[1] >= parse(outer)[1];

/** Whether the ranges together hold every address of `range`. */
export function covered(range: string, ranges: string[]): boolean {
  if (ranges.some((outer) => within(range, outer))) return true;
  const parts = [...new Set(ranges)].filter((part) => within(part, range));
  const widest = parts.filter((part) => !parts.some((other) => other !== part && within(part, other)));
  const share = (cidr: string): number => 2 ** -parse(cidr)[1];
  return widest.reduce((sum, part) => sum + share(part), 0) >= share(range);
}
