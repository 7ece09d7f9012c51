import { EC2Client, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { GetServiceQuotaCommand, ServiceQuotasClient } from '@aws-sdk/client-service-quotas';
import { desiredOf } from '../../plan/draft.ts';
import type { Facts, Lookup, MachineFacts, QuotaFacts } from '../../plan/facts.ts';
import { vcpusOf } from '../../plan/machines/hardware.ts';
import { quotaOf } from '../../plan/machines/quotas.ts';
import type { PlanContext } from '../../plan/types.ts';
import { onDemandPercentage } from '../../plan/units/purchase.ts';
import { tenthOf } from '../../spec/policy.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Aws } from '../clients.ts';
import { collect } from '../pages.ts';
import { forEachKey, LIFETIMES, lookUp } from './lookup.ts';
import { describeType } from './machines.ts';

/** No account holds this many vCPUs of one family, and listing all of its instances is the slowest read of a plan. */
const AMPLE_VCPUS = 1_000_000;

/** The account's vCPUs in use, by quota code. Capacity Blocks and Dedicated Hosts count against none. */
const usageOf = (aws: Aws): Promise<Lookup<Record<string, number>>> =>
  lookUp(aws, 'vcpus in use', LIFETIMES.changing, async () => {
    const Filters = [{ Name: 'instance-state-name', Values: ['pending', 'running'] }];
    const pages = paginateDescribeInstances({ client: aws.client(EC2Client), pageSize: 1000 }, { Filters });
    const instances = (await collect(pages, (page) => page.Reservations)).flatMap(({ Instances }) => Instances ?? []);
    const names = instances.map(({ InstanceType = '' }) => InstanceType);
    const types = await forEachKey(names, (name) => describeType(aws, name));

    const used: Record<string, number> = {};
    for (const { InstanceType = '', InstanceLifecycle, Placement } of instances) {
      const quota = quotaOf(InstanceType, InstanceLifecycle === 'spot');
      if (!quota || InstanceLifecycle === 'capacity-block' || Placement?.Tenancy === 'host') continue;
      used[quota.code] = (used[quota.code] ?? 0) + vcpusOf(types[InstanceType] ?? {});
    }
    return used;
  });

async function discoverQuota(aws: Aws, QuotaCode: string): Promise<QuotaFacts> {
  const limit = await lookUp(aws, `quota ${QuotaCode}`, LIFETIMES.changing, async () => {
    const command = new GetServiceQuotaCommand({ ServiceCode: 'ec2', QuotaCode });
    return (await aws.client(ServiceQuotasClient).send(command)).Quota?.Value;
  });
  if (typeof limit === 'string') return limit;
  const usage = limit < AMPLE_VCPUS ? await usageOf(aws) : {};
  return typeof usage === 'string' ? usage : { limit, used: usage[QuotaCode] ?? 0 };
}

export async function discoverQuotas(
  aws: Aws,
  spec: Spec,
  { types }: MachineFacts,
  { running }: PlanContext,
): Promise<Facts['quotas']> {
  // The quota also limits the batches in which EKS rolls a large group.
  const rollsInBatches = spec.type === 'managed' && tenthOf(running.length) > 1;
  if (desiredOf(spec) <= running.length && !rollsInBatches) return {};
  const percentage = onDemandPercentage(spec);
  const markets = [
    ...(percentage > 0 || spec.capacity.onDemand?.base ? [false] : []),
    ...(percentage < 100 ? [true] : []),
  ];
  const codes = Object.keys(types).flatMap((name) => markets.flatMap((spot) => quotaOf(name, spot)?.code ?? []));
  return forEachKey(codes, (code) => discoverQuota(aws, code));
}
