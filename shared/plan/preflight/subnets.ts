import { type Problem, problem, warning } from '../../spec/problem.ts';
import { unique } from '../compact.ts';
import { type Draft, instancesToLaunch } from '../draft.ts';
import { addressCount } from '../efa/layout.ts';
import { type NodeSubnet, selectsSubnets } from '../network/subnets.ts';
import { type Rule, shortage, unchecked } from './rule.ts';
import { describeSubnets } from './zones.ts';

export function subnetPath({ spec: { network } }: Draft, { id }: NodeSubnet): string {
  if (network.subnets?.includes(id)) return `network.subnets[${network.subnets.indexOf(id)}]`;
  return network.subnetTags ? 'network.subnetTags' : 'network';
}

const eachSubnet = (
  draft: Draft,
  code: string,
  complain: (subnet: NodeSubnet) => string | false | undefined,
): Problem[] =>
  draft.site.subnets.flatMap((subnet) => {
    const complaint = complain(subnet);
    return complaint ? [problem(code, subnetPath(draft, subnet), `${subnet.id} ${complaint}`)] : [];
  });

const listedSubnetsExist: Rule = ({ spec, facts: { network } }) =>
  (spec.network.subnets ?? []).flatMap((id, index) => {
    if (network.subnets.some(({ SubnetId }) => SubnetId === id)) return [];
    const place = spec.kubeadm ? 'this account and region' : `the cluster's VPC, ${network.vpcId}`;
    return [problem('SubnetNotFound', `network.subnets[${index}]`, `Cannot find ${id} in ${place}.`)];
  });

const someSubnetFits: Rule = (draft) => {
  const { spec, site, facts } = draft;
  const isReportedElsewhere = site.zones.length > 0 || spec.zones?.length || listedSubnetsExist(draft).length > 0;
  if (site.subnets.length > 0 || isReportedElsewhere) return [];
  const advice = spec.network.subnetTags
    ? 'Check the tags.'
    : 'Add one, name network.subnets, or set network.visibility.';
  const message = `${facts.network.vpcId ?? 'This region'} has no ${describeSubnets(draft)} that the group can use. ${advice}`;
  return [problem('NoSubnets', spec.network.subnetTags ? 'network.subnetTags' : 'network', message)];
};

const subnetsShareAVpc: Rule = ({ spec, site }) => {
  const vpcs = unique(site.allowed.map(({ facts }) => facts.VpcId));
  const path = spec.network.subnets ? 'network.subnets' : 'network.subnetTags';
  return vpcs.length > 1
    ? [problem('SubnetsSpanVpcs', path, `The subnets are in ${vpcs.join(' and ')}. Keep to one VPC.`)]
    : [];
};

const listedSubnetsAreUsed: Rule = ({ spec, site }) => {
  const unused = site.allowed.filter((subnet) => !site.subnets.includes(subnet)).map(({ id }) => id);
  if (!spec.network.subnets?.length || site.subnets.length === 0 || unused.length === 0) return [];
  const reason = spec.efa ? 'EFA keeps to one subnet' : 'The group does not launch in every listed zone';
  return [warning('SubnetsUnused', 'network.subnets', `${reason}, so it does not use ${unused.join(', ')}.`)];
};

/** Where no subnet of the VPC is marked as being for Kubernetes, one is as good a guess as another. */
const guessedSubnetsAreForNodes: Rule = ({ spec, site }) => {
  if (selectsSubnets(spec) || !site.allowed.some(({ forKubernetes }) => forKubernetes)) return [];
  return site.subnets
    .filter(({ forKubernetes, isTiny }) => isTiny || !forKubernetes)
    .map(({ id, zone, isTiny, facts }) => {
      const doubt = isTiny ? `is only ${facts.CidrBlock}` : "is neither the cluster's nor tagged for it";
      const message = `${id} is the best subnet in ${zone}, but ${doubt}, so it may not be meant for nodes. Set network.subnets to say which are.`;
      return warning('SubnetGuessed', 'network', message);
    });
};

const subnetsHaveTheVisibility: Rule = (draft) => {
  const { visibility } = draft.spec.network;
  return eachSubnet(draft, 'SubnetVisibilityMismatch', ({ isPublic, wayOut }) => {
    const actual = isPublic ? 'public' : 'private';
    return (
      visibility &&
      wayOut !== 'unknown' &&
      visibility !== actual &&
      `is ${actual}, but network.visibility is ${visibility}.`
    );
  });
};

const managedGroupsStayInTheRegion: Rule = (draft) =>
  eachSubnet(draft, 'SubnetNotSupported', ({ facts, zone }) => {
    const type = draft.facts.network.zones.find(({ ZoneName }) => ZoneName === zone)?.ZoneType;
    const isOutside = Boolean(facts.OutpostArn) || type === 'wavelength-zone';
    return (
      draft.spec.type === 'managed' && isOutside && 'is on an Outpost or in a Wavelength Zone. Set type: self-managed.'
    );
  });

const subnetsHaveTheIpFamily: Rule = (draft) =>
  eachSubnet(draft, 'SubnetIpFamilyMismatch', ({ facts }) => {
    if (facts.Ipv6Native) return 'has no IPv4 range, which every node needs.';
    const lacksIpv6 = draft.cluster.ipFamily === 'ipv6' && !facts.Ipv6CidrBlockAssociationSet?.length;
    return lacksIpv6 && 'has no IPv6 range, but the cluster is IPv6.';
  });

const routesAreReadable: Rule = ({ facts }) =>
  facts.network.routeTables === 'unchecked'
    ? [unchecked('network', 'that the subnets have a route out', 'ec2:DescribeRouteTables')]
    : [];

/** EKS looks at the subnet's own setting, whatever the launch template says. */
const managedPublicSubnetsMapAddresses: Rule = (draft) =>
  draft.site.subnets
    .filter(({ wayOut, facts }) => draft.spec.type === 'managed' && wayOut === 'gateway' && !facts.MapPublicIpOnLaunch)
    .map((subnet) => {
      const message = `EKS takes the public subnet ${subnet.id} only if it assigns public addresses. Turn on its MapPublicIpOnLaunch, or use private subnets.`;
      return problem('SubnetAssignsNoPublicIp', subnetPath(draft, subnet), message);
    });

/** Nodes alone. Pods take more, but how many is the CNI's setting. */
const addressesSuffice: Rule = (draft) => {
  const { site, slots } = draft;
  const nodes = instancesToLaunch(draft);
  const needed = nodes * addressCount(slots);
  const free = site.subnets.reduce((sum, subnet) => sum + subnet.free, 0);
  if (site.subnets.length === 0 || needed <= free) return [];
  const ids = site.subnets.map(({ id }) => id).join(', ');
  const advice =
    addressCount(slots) > 1 ? 'Use efa.layout: fewest-addresses, or a larger subnet.' : 'Use larger subnets.';
  const message = `${nodes} new nodes need ${needed} addresses before any pod starts, and ${free} are free in ${ids}. ${advice}`;
  return [shortage(draft)('NotEnoughAddresses', 'size', message)];
};

export const subnetRules: Rule[] = [
  listedSubnetsExist,
  someSubnetFits,
  subnetsShareAVpc,
  listedSubnetsAreUsed,
  guessedSubnetsAreForNodes,
  subnetsHaveTheVisibility,
  managedGroupsStayInTheRegion,
  subnetsHaveTheIpFamily,
  addressesSuffice,
  routesAreReadable,
  managedPublicSubnetsMapAddresses,
];
