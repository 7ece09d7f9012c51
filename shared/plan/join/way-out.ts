import { reachesOtherNetworks, wayOut } from '../network/routes.ts';
import { endpointFault, interceptionObstacle, missingServices } from './endpoints.ts';
import type { NodeInNetwork, Obstacle } from './obstacle.ts';

interface NoInternet {
  why: string;
  remedy: string;
  certain: boolean;
}

const USE_NAT = 'Use a private subnet with NAT';

export function whyNoInternet({ subnet, network, publicAddress, interfaces }: NodeInNetwork): NoInternet | undefined {
  const way = wayOut(subnet, network.routeTables);
  if (way === 'unknown') return undefined;
  if (way === 'none') return { why: 'has no route out', remedy: 'Add a route to a NAT gateway', certain: true };

  const mode = subnet.BlockPublicAccessStates?.InternetGatewayBlockMode ?? 'off';
  const why = `is under VPC Block Public Access (${mode})`;
  if (way === 'routed') {
    // The route may lead to a subnet that is excluded, or to another VPC.
    const remedy = "Exclude the NAT gateway's subnet from it";
    return mode === 'block-bidirectional' ? { why, remedy, certain: false } : undefined;
  }
  // Blocking ingress lets only NAT gateways out.
  if (mode !== 'off') return { why, remedy: 'Exclude the subnet from it', certain: true };
  if (publicAddress) return undefined;
  return interfaces > 1
    ? {
        why: `is public, and EC2 gives no public address to a node with ${interfaces} interfaces`,
        remedy: USE_NAT,
        certain: true,
      }
    : { why: 'is public, but its nodes get no public address', remedy: 'Set network.publicIp: true', certain: true };
}

/** What could serve the node although the pipeline cannot see it. */
function unseenWay({ proxy, subnet, network, account }: NodeInNetwork): string | undefined {
  if (proxy === 'in-user-data') return 'The proxy or mirror in the user data may serve instead.';
  if (reachesOtherNetworks(subnet, network.routeTables))
    return 'A proxy or endpoints in a network that it has a route to may serve instead.';
  if (subnet.OwnerId && subnet.OwnerId !== account)
    return `The endpoints of the VPC's owner, ${subnet.OwnerId}, do not show here and may serve.`;
  return proxy === 'maybe-in-image' ? 'A proxy that the image sets up may serve instead.' : undefined;
}

/** Without the internet, a node needs VPC endpoints and the cluster's private endpoint. */
export function wayOutObstacle(node: NodeInNetwork): Obstacle | undefined {
  const closed = whyNoInternet(node);
  if (!closed) return interceptionObstacle(node);
  const subject = `${node.subnet.SubnetId} ${closed.why}`;
  if (!node.eks) {
    const advice = 'Its nodes need mirrors for packages and images, and an ssm endpoint.';
    return { code: 'NoRouteOut', fact: subject, advice, certain: false };
  }

  const unseen = unseenWay(node);
  const obstacle = (code: string, fact: string, remedy: string, certain = true): Obstacle => ({
    code,
    fact: `${subject}, and ${fact}`,
    advice: [`${closed.remedy}, or ${remedy}.`, unseen].filter(Boolean).join(' '),
    certain: certain && closed.certain && !unseen,
  });
  const missing = node.network.endpoints === 'unchecked' ? [] : missingServices(node);
  if (missing.length > 0) {
    const code = missing.join() === 'ec2' ? 'EndpointMissing' : 'NoRouteOut';
    return obstacle(code, 'the VPC lacks endpoints that nodes need', `add VPC endpoints for ${missing.join(', ')}`);
  }
  if (node.eks.endpointPrivateAccess === false) {
    return obstacle('NoRouteOut', "the cluster's endpoint is public only", 'turn on private endpoint access');
  }
  const fault = endpointFault(node);
  return fault ? obstacle('EndpointUnusable', fault.fact, fault.remedy, fault.certain) : interceptionObstacle(node);
}
