import type { Filter } from '@aws-sdk/client-pricing';
import { expect } from 'vitest';
import type { Yard } from '../support/yard.ts';

/** At 7.30 a GiB-month, the default root volume of 80 GiB costs 0.80 an hour. */
export const DISK = 0.8;

export const priceList = (region: string, ...Prices: object[]) => ({
  region,
  Prices: [...Prices, { VolumeType: 'gp3', GiBMonth: 7.3 }],
});

export const PRICES = priceList(
  'us-east-1',
  { InstanceType: 'm6i.large', OnDemand: 1, Spot: 0.25 },
  { InstanceType: 'm6i.xlarge', OnDemand: 2.5, Spot: 0.4 },
  { InstanceType: 'm6i.2xlarge', OnDemand: 3, Spot: 2 },
  { InstanceType: 'g5.xlarge', OnDemand: 10 },
);

export const about = (amount: number) => expect.closeTo(amount, 5);

/** Each price that AWS is asked for from now on. */
export function priceCalls(yard: Yard) {
  const calls: string[] = [];
  yard.aws.intercept((call, proceed) => {
    const { Filters = [], InstanceTypes = [] } = call.input as { Filters?: Filter[]; InstanceTypes?: string[] };
    if (call.operation === 'DescribeSpotPriceHistory') calls.push(...InstanceTypes.map((type) => `${type} Spot`));
    if (call.operation === 'GetProducts') {
      const named = Filters.find(({ Field }) => Field === 'instanceType' || Field === 'volumeApiName');
      calls.push(...(named?.Value?.split(',') ?? ['everything']));
    }
    return proceed();
  });
  return calls;
}
