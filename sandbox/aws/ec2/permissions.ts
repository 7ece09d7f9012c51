import type { IpPermission } from '@aws-sdk/client-ec2';
import ipaddr from 'ipaddr.js';
import { fail } from '../aws-error.ts';
import { type Context, newId } from '../context.ts';
import type { SecurityGroupRule } from '../state/network.ts';
import { own, type Wire } from '../state/wire.ts';
import { storedCidr } from './cidr.ts';

export type Permission = Wire<IpPermission>;

const PROTOCOL_NAMES: Record<string, string> = { all: '-1', '1': 'icmp', '6': 'tcp', '17': 'udp', '58': 'icmpv6' };

function trafficOf({ IpProtocol: given = '', FromPort, ToPort }: Permission) {
  const IpProtocol = own(PROTOCOL_NAMES, given) ?? given;
  if (!/^(-1|\d+|tcp|udp|icmp|icmpv6)$/.test(IpProtocol)) {
    fail('InvalidParameterValue', `Invalid value '${given}' for IP protocol. Unknown protocol.`);
  }
  if (IpProtocol === '-1') return { IpProtocol, FromPort: -1, ToPort: -1 };
  if (/tcp|udp/.test(IpProtocol) && (FromPort === undefined || ToPort === undefined)) {
    fail('InvalidParameterValue', 'Invalid value for portRange. Must specify both from and to ports with TCP/UDP.');
  }
  return { IpProtocol, FromPort, ToPort };
}

/** One rule for each peer of each permission. */
export function rulesOf(
  context: Context,
  GroupId: string,
  IsEgress: boolean,
  permissions: Permission[],
): SecurityGroupRule[] {
  return permissions.flatMap((permission) => {
    const { IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [], PrefixListIds = [] } = permission;
    const malformed = IpRanges.find(({ CidrIp = '' }) => !ipaddr.IPv4.isValidCIDRFourPartDecimal(CidrIp));
    if (malformed) fail('InvalidParameterValue', `CIDR block ${malformed.CidrIp} is malformed`);
    const malformedIpv6 = Ipv6Ranges.find(({ CidrIpv6 = '' }) => !ipaddr.IPv6.isValidCIDR(CidrIpv6));
    if (malformedIpv6) fail('InvalidParameterValue', `CIDR block ${malformedIpv6.CidrIpv6} is malformed`);
    const peers = [
      ...IpRanges.map(({ CidrIp = '', Description }) => ({ CidrIpv4: storedCidr(CidrIp), Description })),
      ...Ipv6Ranges.map(({ CidrIpv6 = '', Description }) => ({ CidrIpv6: storedCidr(CidrIpv6), Description })),
      ...PrefixListIds,
      ...UserIdGroupPairs.map(({ GroupId: peer, UserId = context.account.id, Description }) => ({
        ReferencedGroupInfo: { GroupId: peer, UserId },
        Description,
      })),
    ];
    return peers.map((peer) => ({
      SecurityGroupRuleId: newId(context, 'sgr'),
      GroupId,
      GroupOwnerId: context.account.id,
      IsEgress,
      ...trafficOf(permission),
      ...peer,
    }));
  });
}

const trafficKey = (rule: SecurityGroupRule) => `${rule.IsEgress} ${rule.IpProtocol} ${rule.FromPort} ${rule.ToPort}`;

export const peerOf = (rule: SecurityGroupRule): string | undefined =>
  rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId;

export const isSameRule = (a: SecurityGroupRule, b: SecurityGroupRule): boolean =>
  trafficKey(a) === trafficKey(b) && peerOf(a) === peerOf(b);

/** As EC2 describes them: the peers of one protocol and port range together. */
export function permissionsOf(rules: SecurityGroupRule[], isEgress: boolean): Permission[] {
  const permissions = new Map<string, Permission>();
  for (const rule of rules.filter(({ IsEgress }) => IsEgress === isEgress)) {
    const { IpProtocol, FromPort, ToPort, Description, CidrIpv4, CidrIpv6, PrefixListId, ReferencedGroupInfo } = rule;
    const ports = IpProtocol === '-1' ? {} : { FromPort, ToPort };
    const empty: Permission = {
      IpProtocol,
      ...ports,
      IpRanges: [],
      Ipv6Ranges: [],
      PrefixListIds: [],
      UserIdGroupPairs: [],
    };
    const permission = permissions.get(trafficKey(rule)) ?? empty;
    permissions.set(trafficKey(rule), permission);
    if (CidrIpv4) permission.IpRanges?.push({ CidrIp: CidrIpv4, Description });
    if (CidrIpv6) permission.Ipv6Ranges?.push({ CidrIpv6, Description });
    if (PrefixListId) permission.PrefixListIds?.push({ PrefixListId, Description });
    if (ReferencedGroupInfo) permission.UserIdGroupPairs?.push({ ...ReferencedGroupInfo, Description });
  }
  return [...permissions.values()];
}

export const ALLOW_ALL: Permission = { IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] };
