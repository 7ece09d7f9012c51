import { DescribeSpotPriceHistoryCommand, type RIProductDescription } from '@aws-sdk/client-ec2';
import { GetProductsCommand } from '@aws-sdk/client-pricing';
import { fail } from '../aws-error.ts';
import { type Context, digest } from '../context.ts';
import { page } from '../paging.ts';
import { operation, type Service } from '../service.ts';
import type { Table } from '../state/wire.ts';
import { LINUX, onDemandPrice, spotPrice, statePrices, volumePrices } from './price-list.ts';

const ENDPOINTS = ['us-east-1', 'eu-central-1', 'ap-south-1'];

const SYSTEMS = [
  { platform: LINUX, operatingSystem: 'Linux', operation: 'RunInstances' },
  { platform: 'Windows', operatingSystem: 'Windows', operation: 'RunInstances:0002' },
  { platform: 'Ubuntu Pro', operatingSystem: 'Ubuntu Pro', operation: 'RunInstances:0g00' },
];

interface Product {
  attributes: Table<string>;
  unit: string;
  price: number;
}

function instanceProducts(context: Context, regionCode: string, instanceType: string): Product[] {
  return SYSTEMS.flatMap(({ platform, ...system }) => {
    const price = onDemandPrice(context, regionCode, instanceType, platform);
    const plain = { tenancy: 'Shared', preInstalledSw: 'NA', capacitystatus: 'Used', marketoption: 'OnDemand' };
    const attributes = { regionCode, instanceType, ...system, ...plain };
    // AWS lists each type many times over. These are the ones at zero, which a loose filter would meet.
    const atZero = [{ capacitystatus: 'AllocatedCapacityReservation' }, { marketoption: 'CapacityBlock' }];
    const others = atZero.map((other) => ({ attributes: { ...attributes, ...other }, unit: 'Hrs', price: 0 }));
    return price ? [...others, { attributes, unit: 'Hrs', price }] : [];
  });
}

const volumeProducts = (context: Context, regionCode: string, volumeApiName: string): Product[] =>
  Object.entries(volumePrices(context, regionCode, volumeApiName)).map(([usagetype, price]) => ({
    attributes: { regionCode, volumeApiName, usagetype },
    unit: usagetype.includes('IOPS') ? 'IOPS-Mo' : usagetype.includes('Throughput') ? 'GiBps-mo' : 'GB-Mo',
    price,
  }));

function listingOf({ attributes, unit, price }: Product): string {
  const sku = digest(JSON.stringify(attributes), 16).toUpperCase();
  const dimension = { unit, beginRange: '0', endRange: 'Inf', pricePerUnit: { USD: price.toFixed(10) } };
  const term = { sku, priceDimensions: { [`${sku}.JRTCKXETXF.6YS6EN2CT7`]: dimension } };
  const terms = { OnDemand: { [`${sku}.JRTCKXETXF`]: term } };
  return JSON.stringify({ product: { sku, attributes }, serviceCode: 'AmazonEC2', terms });
}

const getProducts = operation(
  GetProductsCommand,
  ({ ServiceCode, Filters = [], MaxResults = 100, NextToken }, context) => {
    if (!ENDPOINTS.includes(context.region.name)) throw new Error(`Pricing has no endpoint in ${context.region.name}.`);
    const wanted = new Map(
      Filters.map(({ Type, Field, Value }) => [Field, Type === 'ANY_OF' ? Value.split(',') : [Value]]),
    );
    const [regions, types = [], volumes = []] = ['regionCode', 'instanceType', 'volumeApiName'].map((one) =>
      wanted.get(one),
    );
    if (ServiceCode !== 'AmazonEC2' || !regions || types.length + volumes.length === 0) {
      fail(
        'InvalidParameterException',
        'The sandbox lists only AmazonEC2, by regionCode and instanceType or volumeApiName.',
      );
    }
    const products = regions
      .flatMap((region) => [
        ...types.flatMap((type) => instanceProducts(context, region, type)),
        ...volumes.flatMap((type) => volumeProducts(context, region, type)),
      ])
      .filter(({ attributes }) => [...wanted].every(([field, values]) => values.includes(attributes[field] ?? '')));
    const { items, next } = page(context, products, { token: NextToken, limit: MaxResults });
    return { FormatVersion: 'aws_v1', PriceList: items.map(listingOf), NextToken: next };
  },
);

const describeSpotPrices = operation(DescribeSpotPriceHistoryCommand, (input, context) => {
  const { InstanceTypes = [], ProductDescriptions = [LINUX], MaxResults = 1000, NextToken } = input;
  const history = InstanceTypes.flatMap((InstanceType) =>
    ProductDescriptions.flatMap((platform) => {
      const price = spotPrice(context, InstanceType, platform);
      return (price ? context.region.zones : []).map(({ ZoneName, ZoneId }) => ({
        AvailabilityZone: ZoneName,
        AvailabilityZoneId: ZoneId,
        InstanceType,
        ProductDescription: platform as RIProductDescription,
        SpotPrice: price?.toFixed(6),
        Timestamp: context.now,
      }));
    }),
  );
  const { items, next } = page(context, history, { token: NextToken, limit: MaxResults });
  // EC2 ends this list with an empty token.
  return { SpotPriceHistory: items, NextToken: next ?? '' };
});

export const pricing: Service = {
  name: 'pricing',
  protocol: 'awsJson',
  operations: [getProducts],
  world: { Prices: statePrices },
};

export const spotPrices: Service = { name: 'ec2', protocol: 'ec2Query', operations: [describeSpotPrices] };
