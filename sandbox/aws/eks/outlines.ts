import * as z from 'zod';
import { isStated, noteAssumption } from '../assume.ts';
import type { Context } from '../context.ts';
import { homeVpcId, inventSubnet } from '../ec2/assumed-network.ts';
import { put } from '../ec2/kind.ts';
import { SUBNETS } from '../ec2/network.ts';
import { minorOf } from '../images/stock.ts';
import type { Service } from '../service.ts';
import { own } from '../state/wire.ts';
import { setting } from '../world/facts.ts';
import { findZone } from '../zones.ts';
import { findCluster } from './clusters.ts';

/** The first version for which every family has an image. EKS has long since upgraded any older cluster. */
const OLDEST_VERSION = '1.23';

/** These come from a file whose own checks are not the sandbox's business, so what does not fit is passed over. */
const lenient = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);

const outlineSchema = z.object({
  name: z.string(),
  version: lenient(z.string().regex(/^1\.\d\d$/)),
  authenticationMode: lenient(z.enum(['API', 'API_AND_CONFIG_MAP', 'CONFIG_MAP'])),
  kubernetesNetworkConfig: lenient(
    z.object({ ipFamily: lenient(z.enum(['ipv4', 'ipv6'])), serviceIpv4Cidr: lenient(z.cidrv4()) }),
  ),
  resourcesVpcConfig: lenient(
    z.object({
      vpcId: lenient(z.string().regex(/^vpc-[0-9a-f]+$/)),
      endpointPrivateAccess: lenient(z.boolean()),
      endpointPublicAccess: lenient(z.boolean()),
      publicAccessCidrs: lenient(z.array(z.cidrv4())),
    }),
  ),
  subnets: z
    .array(z.object({ SubnetId: z.string(), AvailabilityZone: z.string(), MapPublicIpOnLaunch: z.boolean() }))
    .default([]),
});

type Outline = z.output<typeof outlineSchema>;

const defined = <T extends object>(fields: T | undefined): Partial<T> =>
  Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;

/** All that is assumed in a region shares one VPC, so only the first to come can name it. */
const mayNameVpc = (context: Context): boolean =>
  [context.region.clusters, context.region.subnets, context.region.vpcs].every((table) => !Object.keys(table).length) &&
  !['Vpcs', 'Subnets', 'RouteTables', 'VpcEndpoints', 'SecurityGroups'].some((kind) => isStated(context, kind));

function assumeSubnets(context: Context, vpcId: string, subnets: Outline['subnets']): void {
  for (const { SubnetId: id, AvailabilityZone, MapPublicIpOnLaunch: isPublic } of subnets) {
    const zone = findZone(context.region.zones, AvailabilityZone);
    if (!zone || !/^subnet-[0-9a-f]+$/.test(id) || own(context.region.subnets, id)) continue;
    put(context, SUBNETS, inventSubnet(context, { id, zone, vpcId, isPublic }));
    const message = `The subnet ${id} exists, and is a ${isPublic ? 'public' : 'private'} one in ${zone.ZoneName}.`;
    noteAssumption(context, 'Subnets', id, message);
  }
}

function follow(context: Context, { name, authenticationMode, subnets, ...outline }: Outline): void {
  const version =
    outline.version && (minorOf(outline.version) < minorOf(OLDEST_VERSION) ? OLDEST_VERSION : outline.version);
  const vpc = defined(outline.resourcesVpcConfig);
  const cluster = findCluster(context, name, {
    ...defined({ version }),
    accessConfig: { authenticationMode },
    kubernetesNetworkConfig: defined(outline.kubernetesNetworkConfig),
    resourcesVpcConfig: { ...vpc, vpcId: (mayNameVpc(context) && vpc.vpcId) || homeVpcId(context) },
  });
  if (!cluster) return;
  if (!isStated(context, 'Subnets')) assumeSubnets(context, cluster.resourcesVpcConfig.vpcId, subnets);
  // A control plane is upgraded, and never goes back.
  if (!isStated(context, 'Clusters') && version && minorOf(version) > minorOf(cluster.version)) {
    cluster.version = version;
    noteAssumption(context, 'Clusters', name, `The cluster ${name} has been upgraded to ${version}.`);
  }
}

/** What an imported file says of its cluster. It shapes what is assumed, and gives way to all that a world states. */
export const outlines: Service = {
  name: 'eks',
  protocol: 'restJson',
  operations: [],
  world: {
    assumedClusters: setting(z.array(outlineSchema), (context, list) => {
      for (const outline of list) follow(context, outline);
    }),
  },
};
