import type { Field } from '../../input/field.ts';
import { type ClusterOutline, minorVersionOf } from '../../input/group.ts';
import { namedSubnets } from './subnets.ts';

function endpointOf(document: Field): ClusterOutline['resourcesVpcConfig'] {
  const isPrivate = document.get('privateCluster', 'enabled')?.flag();
  if (isPrivate) return { endpointPrivateAccess: true, endpointPublicAccess: false };
  const endpoints = document.get('vpc', 'clusterEndpoints');
  const publicAccessCidrs = document
    .get('vpc', 'publicAccessCIDRs')
    ?.items()
    .map((item) => item.text());
  if (!endpoints && !publicAccessCidrs) return {};
  return {
    endpointPrivateAccess: endpoints?.get('privateAccess')?.flag() ?? false,
    endpointPublicAccess: endpoints?.get('publicAccess')?.flag() ?? true,
    publicAccessCidrs: publicAccessCidrs ?? ['0.0.0.0/0'],
  };
}

export function outlineOf(document: Field): ClusterOutline {
  const network = document.get('kubernetesNetworkConfig');
  const subnets = ['private', 'public'].flatMap((visibility) =>
    namedSubnets(document, visibility).flatMap(({ id, zone }) =>
      id && zone ? [{ SubnetId: id.text(), AvailabilityZone: zone, MapPublicIpOnLaunch: visibility === 'public' }] : [],
    ),
  );
  return {
    version: minorVersionOf(document.get('metadata', 'version')),
    authenticationMode: document.get('accessConfig', 'authenticationMode')?.text(),
    kubernetesNetworkConfig: {
      ipFamily: network?.get('ipFamily')?.choice({ IPv4: 'ipv4', IPv6: 'ipv6' }),
      serviceIpv4Cidr: network?.get('serviceIPv4CIDR')?.text(),
    },
    resourcesVpcConfig: { vpcId: document.get('vpc', 'id')?.text(), ...endpointOf(document) },
    subnets,
  };
}
