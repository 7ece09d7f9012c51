import type { VpcEndpoint } from '@aws-sdk/client-ec2';
import { matchesAny } from '../../spec/operator-config/pattern.ts';
import { found } from '../facts.ts';
import { outrightDenials, type PolicyStatement, statementsOf } from '../identity/resource-policy.ts';
import { routeTableOf } from '../network/routes.ts';
import type { NodeInNetwork, Obstacle } from './obstacle.ts';
import { partlyShutOut, shutOut } from './security-groups.ts';

/** A node pulls its first images from ECR and S3. It asks EC2 for its own name, and the VPC CNI for addresses. */
export const NEEDED_SERVICES = ['ecr.api', 'ecr.dkr', 's3', 'ec2'];

export const serves = ({ ServiceName = '' }: VpcEndpoint, service: string): boolean =>
  ServiceName.endsWith(`.${service}`);

export interface EndpointFault {
  /** Continues "and ...". */
  fact: string;
  /** Continues "or ...". */
  remedy: string;
  certain: boolean;
}

export const groupIdsOf = ({ Groups = [] }: VpcEndpoint): string[] => Groups.flatMap(({ GroupId }) => GroupId ?? []);

const tableIdOf = ({ subnet, network }: NodeInNetwork): string =>
  routeTableOf(subnet, network.routeTables)?.RouteTableId ?? '';

function faultOf(endpoint: VpcEndpoint, service: string, node: NodeInNetwork): EndpointFault | undefined {
  const { VpcEndpointId: id, VpcEndpointType, RouteTableIds, PrivateDnsEnabled } = endpoint;
  const name = `the ${service} endpoint ${id}`;
  if (VpcEndpointType === 'Gateway') {
    const table = tableIdOf(node);
    if (!RouteTableIds || RouteTableIds.includes(table)) return undefined;
    return { fact: `${name} is not in its route table`, remedy: `associate ${id} with ${table}`, certain: true };
  }
  const groupIds = groupIdsOf(endpoint);
  if (shutOut(groupIds, node)) {
    const remedy = `allow TCP 443 into ${groupIds[0]} from the nodes`;
    return { fact: `${name} does not let the nodes in`, remedy, certain: true };
  }
  // A private hosted zone of the owner's can stand in for private DNS.
  const withoutDns = { fact: `${name} has no private DNS`, remedy: 'turn its private DNS on', certain: false };
  return PrivateDnsEnabled === false ? withoutDns : undefined;
}

export const missingServices = ({ network }: NodeInNetwork): string[] =>
  NEEDED_SERVICES.filter((service) => !found(network.endpoints)?.some((endpoint) => serves(endpoint, service)));

/** The worst fault of a service of which no endpoint works. */
export function endpointFault(node: NodeInNetwork): EndpointFault | undefined {
  const faults = NEEDED_SERVICES.flatMap((service) => {
    const endpoints = found(node.network.endpoints)?.filter((endpoint) => serves(endpoint, service)) ?? [];
    const all = endpoints.flatMap((endpoint) => faultOf(endpoint, service, node) ?? []);
    return all.length < endpoints.length ? [] : (all.find(({ certain }) => !certain) ?? all.slice(0, 1));
  });
  return faults.find(({ certain }) => certain) ?? faults[0];
}

/** ECR keeps image layers in a bucket of its own in each region. */
function coversImageLayers({ Resource = '*' }: PolicyStatement, { ServiceName = '' }: VpcEndpoint): boolean {
  const patterns = [Resource].flat().map((arn) => arn.replace(/^arn:[^:]+/, ''));
  return matchesAny(patterns, `:s3:::prod-${ServiceName.split('.').at(-2)}-starport-layer-bucket/layer`);
}

const allowsImageLayers = (endpoint: VpcEndpoint): boolean =>
  !endpoint.PolicyDocument ||
  statementsOf(endpoint.PolicyDocument).some((one) => one.Effect === 'Allow' && coversImageLayers(one, endpoint));

const NEEDED_ACTIONS = {
  'ecr.api': 'ecr:GetAuthorizationToken',
  'ecr.dkr': 'ecr:BatchGetImage',
  s3: 's3:GetObject',
  ec2: 'ec2:DescribeInstances',
};

/** The call of a node's that an endpoint's policy denies to everyone. It counts on every resource, or on image layers. */
function deniedAction(endpoint: VpcEndpoint): string | undefined {
  const [, action] = Object.entries(NEEDED_ACTIONS).find(([service]) => serves(endpoint, service)) ?? [];
  const denials = action && endpoint.PolicyDocument ? outrightDenials(endpoint.PolicyDocument, action) : [];
  return denials.some((denial) => coversImageLayers(denial, endpoint)) ? action : undefined;
}

/** An endpoint takes its service's traffic even from nodes that have NAT, and may then turn it away. */
export function interceptionObstacle(node: NodeInNetwork): Obstacle | undefined {
  const endpoints = (node.eks && found(node.network.endpoints)) ?? [];
  // The private DNS of an S3 interface may be for callers outside the VPC alone.
  const closed = endpoints.find((one) => one.PrivateDnsEnabled && !serves(one, 's3') && shutOut(groupIdsOf(one), node));
  if (closed) {
    return {
      code: 'EndpointUnusable',
      fact: `${closed.VpcEndpointId} answers for ${closed.ServiceName} in this VPC, and does not let the nodes in`,
      advice: `Allow TCP 443 into ${groupIdsOf(closed)[0]} from the nodes.`,
      certain: node.proxy === 'none',
    };
  }
  const gateway = endpoints.find(({ RouteTableIds }) => RouteTableIds?.includes(tableIdOf(node)));
  const inTheWay = endpoints.filter((one) => one === gateway || (one.PrivateDnsEnabled && !serves(one, 's3')));
  const denying = inTheWay.find(deniedAction);
  if (denying) {
    return {
      code: 'EndpointUnusable',
      fact: `the policy of ${denying.VpcEndpointId}, which answers for ${denying.ServiceName}, denies ${deniedAction(denying)} to everyone`,
      advice: 'Take the nodes out of that statement.',
      certain: node.proxy === 'none',
    };
  }
  const narrow = inTheWay.find((one) => partlyShutOut(groupIdsOf(one), node));
  if (narrow) {
    return {
      code: 'EndpointUnusable',
      fact: `${narrow.VpcEndpointId} answers for ${narrow.ServiceName} in this VPC, and lets only part of ${node.range} in`,
      advice: `Allow TCP 443 into ${groupIdsOf(narrow)[0]} from the nodes.`,
      certain: false,
    };
  }
  if (!gateway || allowsImageLayers(gateway)) return undefined;
  return {
    code: 'EndpointUnusable',
    fact: `the policy of the s3 endpoint ${gateway.VpcEndpointId} leaves out the bucket from which ECR serves images`,
    advice: 'Allow s3:GetObject on prod-REGION-starport-layer-bucket/* in it.',
    certain: false,
  };
}
