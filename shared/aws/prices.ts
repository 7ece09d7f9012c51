import { type _InstanceType, EC2Client, paginateDescribeSpotPriceHistory } from '@aws-sdk/client-ec2';
import { type Filter, PricingClient, paginateGetProducts } from '@aws-sdk/client-pricing';
import pMap from 'p-map';
import { cached } from './cache.ts';
import type { Aws } from './clients.ts';
import type { Host } from './host.ts';
import { collect } from './pages.ts';

/** All that decides a price, but for the region and the type. `platform` and `tenancy` are as EC2 names them. */
export type Terms =
  { kind: 'on-demand'; platform: string; tenancy: string } | { kind: 'spot'; platform: string } | { kind: 'volume' };

/**
 * Dollars. On-Demand has `hour`, and Spot the same by zone id. A volume has, for a month, `gib`, `iops`, `mibps`, and
 * io2's `tier2` and `tier3`.
 */
export type Rates = Record<string, number>;

interface Listing {
  product: { attributes: Record<string, string | undefined> };
  terms?: { OnDemand?: Record<string, { priceDimensions: Record<string, Dimension> }> };
}

interface Dimension {
  unit: string;
  pricePerUnit: { USD?: string };
}

/** Windows has several listings for each type. The billing operation picks the one that includes the licence. */
const SYSTEMS: Record<string, { operatingSystem: string; operation: string }> = {
  'Linux/UNIX': { operatingSystem: 'Linux', operation: 'RunInstances' },
  Windows: { operatingSystem: 'Windows', operation: 'RunInstances:0002' },
  'Ubuntu Pro': { operatingSystem: 'Ubuntu Pro', operation: 'RunInstances:0g00' },
  // Images and instances may name the platform so.
  'Ubuntu Pro Linux': { operatingSystem: 'Ubuntu Pro', operation: 'RunInstances:0g00' },
  'Red Hat Enterprise Linux': { operatingSystem: 'RHEL', operation: 'RunInstances:0010' },
  'SUSE Linux': { operatingSystem: 'SUSE', operation: 'RunInstances:000g' },
};

/** A Dedicated Host has a price, and the instances on it have none. */
const TENANCIES: Record<string, string> = { default: 'Shared', dedicated: 'Dedicated' };

/** The API has three endpoints, each of which prices every region. It is called with the function's own role. */
function pricingClient(host: Host): PricingClient {
  const region = { eu: 'eu-central-1', ap: 'ap-south-1' }[host.settings.region.slice(0, 2)] ?? 'us-east-1';
  return cached(host, 'pricing', Infinity, () => new PricingClient({ ...host.members, region } as never));
}

const matching = ([Field, Value]: [string, string]): Filter => ({ Type: 'TERM_MATCH', Field, Value });

async function products({ host, region }: Aws, filters: Filter[], abortSignal: AbortSignal): Promise<Listing[]> {
  const Filters = [matching(['regionCode', region]), ...filters];
  const paging = { client: pricingClient(host), pageSize: 100 };
  const pages = paginateGetProducts(paging, { ServiceCode: 'AmazonEC2', Filters }, { abortSignal });
  return collect(pages, (page) => (page.PriceList as unknown[] | undefined)?.map((json) => JSON.parse(String(json))));
}

/** AWS does not document how `ANY_OF` parts its values. Where commas find nothing, each type is asked for alone. */
async function listings(
  aws: Aws,
  attributes: Record<string, string>,
  [Field, types]: [field: string, types: string[]],
  signal: AbortSignal,
): Promise<Listing[]> {
  const read = (filter: Filter) => products(aws, [...Object.entries(attributes).map(matching), filter], signal);
  if (types.length > 1) {
    const together = await read({ Type: 'ANY_OF', Field, Value: types.join(',') }).catch((error) => {
      if (!['InvalidParameterException', 'ValidationException'].includes(error.name)) throw error;
      return [];
    });
    if (together.length > 0) return together;
  }
  return (await pMap(types, (type) => read(matching([Field, type])), { concurrency: 2 })).flat();
}

/** A listing at zero is a placeholder, not a gift. */
const chargesOf = ({ terms }: Listing): { unit: string; price: number }[] =>
  Object.values(terms?.OnDemand ?? {})
    .flatMap(({ priceDimensions }) => Object.values(priceDimensions))
    .map(({ unit, pricePerUnit }) => ({ unit, price: Number(pricePerUnit.USD) }))
    .filter(({ price }) => price > 0);

function note(found: Map<string, Rates>, type: string | undefined, rate: string, price: number): void {
  if (type) found.set(type, { ...found.get(type), [rate]: price });
}

async function onDemandRates(
  aws: Aws,
  terms: Terms & { kind: 'on-demand' },
  types: string[],
  signal: AbortSignal,
): Promise<Map<string, Rates>> {
  const found = new Map<string, Rates>();
  const [system, tenancy] = [SYSTEMS[terms.platform], TENANCIES[terms.tenancy]];
  if (!system || !tenancy) return found;
  const plain = { ...system, preInstalledSw: 'NA', capacitystatus: 'Used', marketoption: 'OnDemand' };
  const read = async (instanceType: string[], tenancy: string) => {
    for (const listing of await listings(aws, { ...plain, tenancy }, ['instanceType', instanceType], signal)) {
      for (const { price } of chargesOf(listing)) note(found, listing.product.attributes.instanceType, 'hour', price);
    }
  };
  await read(types, tenancy);
  // Some bare-metal types are listed only as dedicated, which they are by nature.
  const metal = types.filter((type) => type.includes('.metal') && !found.has(type));
  if (metal.length > 0 && tenancy === 'Shared') await read(metal, 'Dedicated');
  return found;
}

async function volumeRates(aws: Aws, types: string[], signal: AbortSignal): Promise<Map<string, Rates>> {
  const found = new Map<string, Rates>();
  for (const listing of await listings(aws, {}, ['volumeApiName', types], signal)) {
    const { volumeApiName: type, usagetype = '' } = listing.product.attributes;
    for (const { unit, price } of chargesOf(listing)) {
      if (usagetype.includes('EBS:VolumeUsage')) note(found, type, 'gib', price);
      if (usagetype.includes('EBS:VolumeP-IOPS')) note(found, type, /tier\d$/.exec(usagetype)?.[0] ?? 'iops', price);
      if (usagetype.includes('EBS:VolumeP-Throughput'))
        note(found, type, 'mibps', /^GiBps/i.test(unit) ? price / 1024 : price);
    }
  }
  return found;
}

/** From a start time of now, the history holds the price in force in each zone. */
async function spotRates(
  aws: Aws,
  platform: string,
  types: string[],
  abortSignal: AbortSignal,
): Promise<Map<string, Rates>> {
  // EC2 has two names for each platform from before it had only VPCs, and may list a price under either.
  const ProductDescriptions = platform.startsWith('Ubuntu') ? [platform] : [platform, `${platform} (Amazon VPC)`];
  const input = { InstanceTypes: types as _InstanceType[], ProductDescriptions, StartTime: new Date() };
  const pages = paginateDescribeSpotPriceHistory({ client: aws.client(EC2Client) }, input, { abortSignal });
  const history = await collect(pages, (page) => page.SpotPriceHistory);
  const found = new Map<string, Rates>();
  for (const one of history.toSorted((a, b) => Number(a.Timestamp) - Number(b.Timestamp))) {
    const price = Number(one.SpotPrice);
    if (price > 0) note(found, one.InstanceType, one.AvailabilityZoneId ?? one.AvailabilityZone ?? '', price);
  }
  return found;
}

/** By type. One that AWS does not list is left out. */
export function readRates(aws: Aws, terms: Terms, types: string[], signal: AbortSignal): Promise<Map<string, Rates>> {
  if (terms.kind === 'spot') return spotRates(aws, terms.platform, types, signal);
  return terms.kind === 'volume' ? volumeRates(aws, types, signal) : onDemandRates(aws, terms, types, signal);
}
