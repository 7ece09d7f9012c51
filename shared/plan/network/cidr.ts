import ipaddr from 'ipaddr.js';

/** Whether two ranges have an address in common. */
export function overlap(one: string, other: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr.parseCIDR(one), ipaddr.parseCIDR(other)];
  return a.kind() === b.kind() && a.match(b, Math.min(aBits, bBits));
}
