import type { VpcEndpoint } from '@aws-sdk/client-ec2';
import { found } from '../facts.ts';
import { routeTableOf } from '../network/routes.ts';
import type { NodeInNetwork } from './obstacle.ts';
import { shutOut } from './security-groups.ts';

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

function faultOf(endpoint: VpcEndpoint, service: string, node: NodeInNetwork): EndpointFault | undefined {
  const { VpcEndpointId: id, VpcEndpointType, RouteTableIds, Groups = [], PrivateDnsEnabled } = endpoint;
  const name = `the ${service} endpoint ${id}`;
  if (VpcEndpointType === 'Gateway') {
    const table = routeTableOf(node.subnet, node.network.routeTables)?.RouteTableId ?? '';
    if (!RouteTableIds || RouteTableIds.includes(table)) return undefined;
    return { fact: `${name} is not in its route table`, remedy: `associate ${id} with ${table}`, certain: true };
  }
  const groupIds = Groups.flatMap(({ GroupId }) => GroupId ?? []);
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
