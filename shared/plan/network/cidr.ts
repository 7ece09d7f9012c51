import ipaddr from 'ipaddr.js';

type Range = [address: ipaddr.IPv4 | ipaddr.IPv6, bits: number];

const MOST_REMEMBERED = 10_000;
const parsed = new Map<string, Range>();

/** Every plan sets the same few ranges against each other hundreds of times. */
function parse(cidr: string): Range {
  if (parsed.size >= MOST_REMEMBERED) parsed.clear();
  const range = parsed.get(cidr) ?? ipaddr.parseCIDR(cidr);
  parsed.set(cidr, range);
  return range;
}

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
