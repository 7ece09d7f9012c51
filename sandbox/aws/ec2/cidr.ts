import ipaddr from 'ipaddr.js';

/** EC2 keeps a range without its host bits, and writes IPv6 in its shortest form. */
export function storedCidr(range: string): string {
  const [address, length] = (range.includes(':') ? ipaddr.IPv6 : ipaddr.IPv4).parseCIDR(range);
  return `${(address.kind() === 'ipv6' ? ipaddr.IPv6 : ipaddr.IPv4).networkAddressFromCIDR(range)}/${length}`;
}

export function isInRange(address: string, range: string): boolean {
  if (!ipaddr.isValid(address) || !ipaddr.isValidCIDR(range)) return false;
  const [one, network] = [ipaddr.parse(address), ipaddr.parseCIDR(range)];
  return one.kind() === network[0].kind() && one.match(network);
}
