import { expect, test } from 'vitest';
import { group, type Yard } from '../support/yard.ts';
import { denied, P5, planned, ready, subnet, subnetId, world, yardWith } from './support.ts';

function recordCalls(yard: Yard) {
  const calls: string[] = [];
  yard.aws.intercept((call, proceed) => {
    calls.push(call.operation);
    return proceed();
  });
  return (operation: string) => calls.filter((one) => one === operation).length;
}

test('facts that groups share are fetched once', async () => {
  const yard = await yardWith();
  const countOf = recordCalls(yard);

  const previews = await yard.api.plan(
    Array.from({ length: 40 }, (_, index) => group({ ...P5, addons: ['efa', 'nvidia'], name: `group-${index}` })),
  );

  expect(previews.flatMap(({ problems }) => problems)).toEqual([]);
  const shared = ['Cluster', 'Subnets', 'RouteTables', 'InstanceTypes', 'InstanceTypeOfferings', 'Images'];
  expect(shared.map((what) => countOf(`Describe${what}`))).toEqual(shared.map(() => 1));
  expect([countOf('GetParameter'), countOf('GetServiceQuota')]).toEqual([2, 1]);
});

test('what users change is soon read again, and what AWS fixes is not', async () => {
  const yard = await yardWith();
  const countOf = recordCalls(yard);

  await planned(yard);
  await yard.advance(15);
  await planned(yard);

  expect([countOf('DescribeSubnets'), countOf('DescribeInstanceTypes')]).toEqual([2, 1]);
});

test('without a cluster, nothing more is read', async () => {
  const yard = await yardWith({ Clusters: [] });
  const countOf = recordCalls(yard);

  await yard.plan(group({ ssh: { keyName: 'operators' } }));

  expect(['DescribeCluster', 'DescribeKeyPairs', 'GetServiceQuota'].map(countOf)).toEqual([1, 0, 0]);
});

test('empty pages hide nothing', async () => {
  const { nodegroup } = await planned(await yardWith({ emptyPages: true, Subnets: [subnet('a1'), subnet('b1')] }));

  expect(nodegroup?.subnets).toEqual([subnetId('a1'), subnetId('b1')]);
});

test('checks that the pipeline may not make are warnings, and the group still becomes Ready', async () => {
  const forbidden = [
    'ec2:DescribeInstanceTypeOfferings',
    'ec2:DescribeRouteTables',
    'servicequotas:GetServiceQuota',
    'kms:DescribeKey',
  ];
  const yard = await yardWith(denied(...forbidden));

  const { problems } = await ready(yard, { volumes: { root: { kmsKey: 'alias/nodes' } } });

  expect(problems).toMatchObject(
    forbidden.map((action) => ({
      severity: 'warning',
      code: 'CheckSkipped',
      message: expect.stringContaining(action),
    })),
  );
});

test('a failed read is not taken for an answer, and is not remembered', async () => {
  const yard = await yardWith({ faults: [{ operation: 'ec2:DescribeRouteTables', error: 'InternalError' }] });

  await expect(planned(yard)).rejects.toThrow();
  yard.aws.addWorld(world({ faults: [] }));

  expect((await planned(yard)).preview.problems).toEqual([]);
});
