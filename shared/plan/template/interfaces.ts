import type {
  LaunchTemplateInstanceNetworkInterfaceSpecificationRequest as InterfaceData,
  RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import { compact, unlessEmpty } from '../compact.ts';
import type { Draft } from '../draft.ts';
import type { Slot } from '../efa/layout.ts';
import { securityGroupIds } from '../network/security-groups.ts';

export const interfaceCount = ({ spec, base, slots }: Draft): number =>
  spec.efa ? slots.length : base.NetworkInterfaces?.length || 1;

/** Nodes in a public subnet have no other way out, so they ask for an address where the subnet gives none. */
export function publicIpOf({ spec, site, slots }: Draft): boolean | undefined {
  if (spec.network.publicIp !== undefined || slots.length > 1 || spec.adopted) return spec.network.publicIp;
  const needsAsking = site.subnets.some(({ facts }) => !facts.MapPublicIpOnLaunch);
  return (needsAsking && site.subnets.every(({ isPublic }) => isPublic)) || undefined;
}

function enaExpressData({ spec }: Draft): InterfaceData['EnaSrdSpecification'] {
  const { enaExpress } = spec.network;
  if (!enaExpress) return enaExpress === false ? { EnaSrdEnabled: false } : undefined;
  const udp = enaExpress !== true && enaExpress.udp;
  return { EnaSrdEnabled: true, EnaSrdUdpSpecification: { EnaSrdUdpEnabled: udp } };
}

function trackingData({ spec }: Draft): InterfaceData['ConnectionTrackingSpecification'] {
  const timeouts = spec.network.connectionTracking;
  return (
    timeouts &&
    compact({
      TcpEstablishedTimeout: timeouts.tcpEstablishedTimeout,
      UdpStreamTimeout: timeouts.udpStreamTimeout,
      UdpTimeout: timeouts.udpTimeout,
    })
  );
}

const isPrimary = ({ NetworkCardIndex, DeviceIndex }: InterfaceData): boolean => !NetworkCardIndex && !DeviceIndex;

function layoutData({ spec, base, slots }: Draft): InterfaceData[] {
  const own = base.NetworkInterfaces ?? [];
  if (!spec.efa) return own.some(isPrimary) ? own : [{ DeviceIndex: 0 }, ...own];
  return slots.map(({ card, device, type }: Slot, position) => ({
    ...(position === 0 && own.find(isPrimary)),
    NetworkCardIndex: card,
    DeviceIndex: device,
    InterfaceType: type,
  }));
}

/** EC2 takes security groups for the instance or for each interface, never both. */
export function networkData(draft: Draft): Pick<RequestLaunchTemplateData, 'NetworkInterfaces' | 'SecurityGroupIds'> {
  const { spec, base, cluster } = draft;
  const { deleteInterfaces, enaExpress, connectionTracking } = spec.network;
  const groups = unlessEmpty(securityGroupIds(draft));
  const publicIp = publicIpOf(draft);
  const isIpv6 = cluster.ipFamily === 'ipv6' && !spec.adopted;
  const settings = [deleteInterfaces, enaExpress, connectionTracking, publicIp, unlessEmpty(base.NetworkInterfaces)];
  if (!spec.efa && !isIpv6 && settings.every((setting) => setting === undefined)) {
    return { SecurityGroupIds: groups, NetworkInterfaces: undefined };
  }

  const layout = layoutData(draft);
  const complete = (entry: InterfaceData): InterfaceData => {
    const hasIp = entry.InterfaceType !== 'efa-only';
    const primary = isPrimary(entry);
    return compact({
      ...entry,
      Groups: primary ? groups : (unlessEmpty(entry.Groups) ?? groups),
      DeleteOnTermination:
        deleteInterfaces ?? entry.DeleteOnTermination ?? (spec.adopted && !spec.efa ? undefined : true),
      AssociatePublicIpAddress: layout.length === 1 ? publicIp : undefined,
      EnaSrdSpecification: hasIp ? (enaExpressData(draft) ?? entry.EnaSrdSpecification) : undefined,
      ConnectionTrackingSpecification: hasIp
        ? (trackingData(draft) ?? entry.ConnectionTrackingSpecification)
        : undefined,
      Ipv6AddressCount: entry.Ipv6AddressCount ?? (primary && isIpv6 ? 1 : undefined),
    });
  };
  return { SecurityGroupIds: undefined, NetworkInterfaces: layout.map(complete) };
}
