import * as z from 'zod';
import { noteAssumption } from '../assume.ts';
import { type Context, extension } from '../context.ts';
import { own, type Table } from '../state/wire.ts';
import { setting } from '../world/facts.ts';
import shipped from './on-demand.json' with { type: 'json' };

export const LINUX = 'Linux/UNIX';
const HOME_REGION = 'us-east-1';

const price = z.number().positive();

const statedSchema = z.array(
  z
    .strictObject({
      InstanceType: z.string().min(1).optional(),
      Platform: z.string().default(LINUX),
      OnDemand: price.optional(),
      Spot: price.optional(),
      VolumeType: z.string().min(1).optional(),
      GiBMonth: price.optional(),
    })
    .refine(
      (one) => (one.InstanceType ? (one.OnDemand ?? one.Spot) && !one.VolumeType : one.VolumeType && one.GiBMonth),
      'expected InstanceType with OnDemand or Spot, or VolumeType with GiBMonth',
    ),
);

type Stated = z.output<typeof statedSchema>[number];

/**
 * Dollars a month in us-east-1, by usage type. They are those of aws.amazon.com/ebs/pricing on 2026-11-09, as the README of
 * the crate ebs-orphan-bill records them.
 */
const VOLUME_PRICES: Table<Table<number>> = {
  gp3: { 'EBS:VolumeUsage.gp3': 0.08, 'EBS:VolumeP-IOPS.gp3': 0.005, 'EBS:VolumeP-Throughput.gp3': 40.96 },
  gp2: { 'EBS:VolumeUsage.gp2': 0.1 },
  io1: { 'EBS:VolumeUsage.piops': 0.125, 'EBS:VolumeP-IOPS.piops': 0.065 },
  io2: {
    'EBS:VolumeUsage.io2': 0.125,
    'EBS:VolumeP-IOPS.io2': 0.065,
    'EBS:VolumeP-IOPS.io2.tier2': 0.0455,
    'EBS:VolumeP-IOPS.io2.tier3': 0.03185,
  },
  st1: { 'EBS:VolumeUsage.st1': 0.045 },
  sc1: { 'EBS:VolumeUsage.sc1': 0.015 },
  standard: { 'EBS:VolumeUsage': 0.05 },
};

/** By region, since a price is the same for every account. */
const statedPrices = ({ cloud }: Context): Table<Stated[]> => extension(cloud, 'prices', () => ({}));

export const statePrices = setting(statedSchema, (context, prices) => {
  const byRegion = statedPrices(context);
  byRegion[context.region.name] = [...(byRegion[context.region.name] ?? []), ...prices];
});

function assume(context: Context, name: string, message: string): void {
  if (context.cloud.assumptions.every((one) => one.message !== message))
    noteAssumption(context, 'Prices', name, message);
}

/** A region for which a world has stated nothing has the prices of us-east-1. */
function listOf(context: Context, region: string): Stated[] | undefined {
  const stated = own(statedPrices(context), region);
  if (stated || region === HOME_REGION) return stated;
  assume(context, region, `Prices in ${region} are those of ${HOME_REGION}.`);
  return listOf(context, HOME_REGION);
}

function instancePrices(
  context: Context,
  region: string,
  type: string,
  platform: string,
): Pick<Stated, 'OnDemand' | 'Spot'> {
  const stated = listOf(context, region);
  const isAboutVolumes = stated?.length && stated.every(({ VolumeType }) => VolumeType);
  if (stated && !isAboutVolumes)
    return stated.findLast((one) => one.InstanceType === type && one.Platform === platform) ?? {};
  const [family = '', size = ''] = type.split('.');
  const sizes = platform === LINUX ? own<Table<number>>(shipped.families, family) : undefined;
  return { OnDemand: sizes && own(sizes, size) };
}

export const onDemandPrice = (context: Context, region: string, type: string, platform: string): number | undefined =>
  instancePrices(context, region, type, platform).OnDemand;

/** No history of Spot prices is shipped, and none is made up. */
export function spotPrice(context: Context, type: string, platform: string): number | undefined {
  const { Spot, OnDemand } = instancePrices(context, context.region.name, type, platform);
  if (!Spot && OnDemand) assume(context, 'Spot', 'Spot costs the On-Demand price. On AWS it is usually far less.');
  return Spot ?? OnDemand;
}

export function volumePrices(context: Context, region: string, type: string): Table<number> {
  const stated = listOf(context, region)?.findLast(({ VolumeType }) => VolumeType === type)?.GiBMonth;
  const prices = own(VOLUME_PRICES, type) ?? {};
  const [storage] = Object.keys(prices);
  return stated && storage ? { ...prices, [storage]: stated } : prices;
}
