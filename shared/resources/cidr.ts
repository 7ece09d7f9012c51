import ipaddr from 'ipaddr.js';

/** A range as EC2 stores and describes it: `100.68.0.18/18` is `100.68.0.0/18`. */
export function canonicalCidr(range: string): string {
  const family = range.includes(':') ? ipaddr.IPv6 : ipaddr.IPv4;
  return `${family.networkAddressFromCIDR(range)}/${family.parseCIDR(range)[1]}`;
}
