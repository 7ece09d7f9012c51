import type { Instance } from '@aws-sdk/client-ec2';
import type { Aws } from '../aws/clients.ts';
import type { Pins } from '../plan/types.ts';
import type { GroupCost } from '../spec/cost.ts';
import { stated } from '../spec/dollars.ts';
import { sum } from '../spec/sum.ts';
import type { StoredPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { type Footprint, footprintOfPlan, footprintOfSpec, holding, maxHourly } from './footprint.ts';
import { type NodeVolumes, nodeVolumes } from './node-volumes.ts';
import type { Patience } from './price-cache.ts';
import { type Machine, type Prices, withPrices } from './prices.ts';

/** An instance that runs, or that a plan would launch. */
export interface PricedNode extends Machine {
  market: keyof GroupCost['nodes'];
  /** Its zone, or those that it may launch in. */
  zoneIds: string[];
  reservationId?: string;
  /** Unset where they are the plan's. */
  volumes?: NodeVolumes;
}

function marketOf({ InstanceLifecycle, CapacityReservationId }: Instance): PricedNode['market'] {
  if (InstanceLifecycle === 'capacity-block') return 'prepaid';
  if (InstanceLifecycle === 'spot') return 'spot';
  return CapacityReservationId ? 'reserved' : 'onDemand';
}

const isBilled = ({ State }: Instance): boolean => State?.Name === 'pending' || State?.Name === 'running';

function pricedNode(instance: Instance, { zones }: Pins): PricedNode {
  const { InstanceType = '', PlatformDetails = 'Linux/UNIX', Placement = {} } = instance;
  const zoneId = Placement.AvailabilityZoneId ?? zones?.ids[zones.names.indexOf(Placement.AvailabilityZone ?? '')];
  return {
    instanceType: InstanceType,
    platform: PlatformDetails,
    tenancy: Placement.Tenancy ?? 'default',
    market: marketOf(instance),
    zoneIds: zoneId ? [zoneId] : [],
    reservationId: instance.CapacityReservationId,
  };
}

/** By id, the instances that are billed. */
export async function runningNodes(
  aws: Aws,
  record: GroupRecord,
  instances: Instance[],
): Promise<Map<string | undefined, PricedNode>> {
  const billed = instances.filter(isBilled);
  const volumes = await nodeVolumes(aws, record, billed);
  return new Map(
    billed.map((one) => [
      one.InstanceId,
      { ...pricedNode(one, record.desired.pins), volumes: volumes.get(one.InstanceId) },
    ]),
  );
}

function volumesHourlyOf(volumes: NodeVolumes, prices: Prices): number {
  if (typeof volumes !== 'string') return sum(volumes.map(prices.volume));
  prices.unpriced.add(volumes);
  return Number.NaN;
}

export const inMarket = (nodes: PricedNode[], market: PricedNode['market']): PricedNode[] =>
  nodes.filter((node) => node.market === market);

/** What the nodes add to the bill. A reservation is billed whether it is used or not. */
export const hourlyOf = (nodes: PricedNode[], footprint: Footprint, prices: Prices): number =>
  sum(inMarket(nodes, 'onDemand').map(prices.onDemand)) +
  sum(inMarket(nodes, 'spot').map((node) => prices.spot(node, node.zoneIds))) +
  sum(nodes.map(({ volumes = footprint.volumes }) => volumesHourlyOf(volumes, prices)));

export function groupCost(nodes: PricedNode[], footprint: Footprint, prices: Prices): GroupCost {
  const count = (market: PricedNode['market']) => inMarket(nodes, market).length;
  return {
    hourly: stated(hourlyOf(nodes, footprint, prices)),
    reservedHourly: stated(sum(inMarket(nodes, 'reserved').map(prices.onDemand))),
    maxHourly: stated(maxHourly(footprint, prices)),
    nodes: { onDemand: count('onDemand'), spot: count('spot'), reserved: count('reserved'), prepaid: count('prepaid') },
    unpriced: prices.unpriced.size > 0 ? [...prices.unpriced] : undefined,
  };
}

export const footprintInForce = (
  { desired: { spec }, status }: GroupRecord,
  plan: StoredPlan | undefined,
): Footprint =>
  plan ? holding(footprintOfPlan(plan, plan.request ?? spec), status.nodes.desired) : footprintOfSpec(spec);

/** What a group's instances cost as they run. `plan` is the one in force. */
export async function runningCost(
  aws: Aws,
  { record, plan, instances }: { record: GroupRecord; plan?: StoredPlan; instances: Instance[] },
  patience: Patience,
): Promise<GroupCost> {
  const nodes = [...(await runningNodes(aws, record, instances)).values()];
  const footprint = footprintInForce(record, plan);
  return withPrices(aws, patience, (prices) => groupCost(nodes, footprint, prices));
}
