import ipaddr from 'ipaddr.js';

/** Whether two ranges have an address in common. */
export function overlap(one: string, other: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr.parseCIDR(one), ipaddr.parseCIDR(other)];
  return a.kind() === b.kind() && a.match(b, Math.min(aBits, bBits));
}

/** Whether every address of `inner` is in `outer`. */
export const within = (inner: string, outer: string): boolean =>
  overlap(inner, outer) && ipaddr.parseCIDR(inner)[1] >= ipaddr.parseCIDR(outer)[1];
