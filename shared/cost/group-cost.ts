import type { Instance } from '@aws-sdk/client-ec2';
import type { Aws } from '../aws/clients.ts';
import type { Pins } from '../plan/types.ts';
import type { GroupCost } from '../spec/cost.ts';
import { stated } from '../spec/dollars.ts';
import { sum } from '../spec/sum.ts';
import type { StoredPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { type Footprint, footprintOfPlan, footprintOfSpec, holding, maxHourly, volumesHourly } from './footprint.ts';
import type { Patience } from './price-cache.ts';
import { type Machine, type Prices, withPrices } from './prices.ts';

/** An instance that runs, or that a plan would launch. */
export interface PricedNode extends Machine {
  market: keyof GroupCost['nodes'];
  /** Its zone, or those that it may launch in. */
  zoneIds: string[];
  reservationId?: string;
}

function marketOf({ InstanceLifecycle, CapacityReservationId }: Instance): PricedNode['market'] {
  if (InstanceLifecycle === 'capacity-block') return 'prepaid';
  if (InstanceLifecycle === 'spot') return 'spot';
  return CapacityReservationId ? 'reserved' : 'onDemand';
}

export const isBilled = ({ State }: Instance): boolean => State?.Name === 'pending' || State?.Name === 'running';

export function pricedNode(instance: Instance, { zones }: Pins): PricedNode {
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

export const inMarket = (nodes: PricedNode[], market: PricedNode['market']): PricedNode[] =>
  nodes.filter((node) => node.market === market);

/** What the nodes add to the bill. A reservation is billed whether it is used or not. */
export const hourlyOf = (nodes: PricedNode[], footprint: Footprint, prices: Prices): number =>
  sum(inMarket(nodes, 'onDemand').map(prices.onDemand)) +
  sum(inMarket(nodes, 'spot').map((node) => prices.spot(node, node.zoneIds))) +
  (nodes.length > 0 ? nodes.length * volumesHourly(footprint, prices) : 0);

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
export function runningCost(
  aws: Aws,
  { record, plan, instances }: { record: GroupRecord; plan?: StoredPlan; instances: Instance[] },
  patience: Patience,
): Promise<GroupCost> {
  const nodes = instances.filter(isBilled).map((instance) => pricedNode(instance, record.desired.pins));
  const footprint = footprintInForce(record, plan);
  return withPrices(aws, patience, (prices) => groupCost(nodes, footprint, prices));
}
