import { found } from '../facts.ts';
import { overlap } from '../network/cidr.ts';
import { wayOut } from '../network/routes.ts';
import type { NodeInNetwork, Obstacle } from './obstacle.ts';

/** Without private access, nodes come to the cluster from their own or their NAT gateway's public address. */
export function publicAccessObstacle(node: NodeInNetwork): Obstacle | undefined {
  const { eks, subnet, network, proxy } = node;
  const publicAddress = wayOut(subnet, network.routeTables) === 'gateway' && node.publicAddress;
  const ranges = eks?.endpointPrivateAccess === false ? (eks.publicAccessCidrs ?? []) : [];
  if (ranges.length === 0 || ranges.includes('0.0.0.0/0')) return undefined;
  const isKnown = typeof publicAddress === 'string';
  if (isKnown && ranges.some((range) => overlap(`${publicAddress}/32`, range))) return undefined;
  const source = publicAddress ? "the nodes' public addresses" : "the address of the nodes' NAT gateway";
  return {
    code: 'ClusterEndpointRestricted',
    fact: `the cluster's endpoint is public only, and open to ${ranges.join(', ')} alone`,
    advice: `Turn on private endpoint access, or see that publicAccessCidrs covers ${source}.`,
    certain: isKnown && proxy === 'none',
  };
}

/** EKS asks for both attributes. Never certain, because name servers of the owner's can stand in. */
export function dnsObstacle({ eks, network }: NodeInNetwork): Obstacle | undefined {
  const off = Object.entries(found(network.dns) ?? {}).flatMap(([name, isOn]) => (isOn ? [] : [name]));
  if (!eks || off.length === 0) return undefined;
  return {
    code: 'VpcDnsDisabled',
    fact: `${network.vpcId} has ${off.join(' and ')} off, and EKS needs DNS support and host names for nodes to register`,
    advice: 'Turn both on with `aws ec2 modify-vpc-attribute`.',
    certain: false,
  };
}
