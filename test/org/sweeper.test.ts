import { expect, test } from 'vitest';
import { AwsError } from '../../sandbox/aws/aws-error.ts';
import { deleteItem } from '../../shared/store/items.ts';
import { cr, gpuGroup, HOUR, holding, liveNodes, reservation } from '../capacity/reserved.ts';
import { createYard, group, type Yard } from '../support/yard.ts';
import { finished, groups, HUB, published } from './support/fixtures.ts';

const accountOf = (index: number) => `${200_000_000_000 + index}`;
const inAccount = (index: number) => ({ cluster: { name: 'ml', region: 'us-east-1', account: accountOf(index) } });
const valuesOf = (yard: Yard, metric: string) =>
  yard.metrics.filter(({ name }) => name === metric).map(({ value }) => value);

/** The sweeper's look at a group of another account than the hub's takes this long. Gives the accounts of each look. */
function slowMembers(yard: Yard, seconds: number) {
  const looks: string[] = [];
  yard.aws.intercept(async ({ operation, account, input }, proceed) => {
    const isLook = operation === 'DescribeAutoScalingGroups' && input.AutoScalingGroupNames;
    if (isLook && account !== HUB && yard.invocation?.functionName === 'sweeper') {
      looks.push(...input.AutoScalingGroupNames);
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
    return proceed();
  });
  return looks;
}

async function estate(yard: Yard, requests: object[]) {
  await Promise.all(requests.map((request) => yard.submit({ ...request, type: 'self-managed' })));
  await yard.settle();
}

test('a round keeps its place, also when Lambda ends the sweep, and a slow account holds up no other', async () => {
  const yard = await createYard({ schedules: [] });
  await estate(yard, [...groups(9, inAccount(0)), group(inAccount(1))]);
  // The first sweep reads each group for its health, and the next only those that have changed.
  await yard.invoke('sweeper');
  await deleteItem(yard.host, { pk: 'installation', sk: 'sweep' });
  yard.metrics.length = 0;
  const looks = slowMembers(yard, 20);
  const stopKilling = yard.aws.intercept((call, proceed) => {
    if (String(call.input.AutoScalingGroupNames).includes('g-08')) yard.loseInvocation();
    return proceed();
  });

  await expect(yard.invoke('sweeper')).rejects.toMatchObject({ name: 'Lambda.Unknown' });
  const before = looks.splice(0).join();
  stopKilling();
  await yard.invoke('sweeper');

  expect(before).toMatch(/workers.*g-05/);
  expect(looks.join()).toContain('g-08');
  expect(looks.join()).not.toContain('g-00');
  expect([valuesOf(yard, 'DriftedGroups'), valuesOf(yard, 'SkippedWork')]).toEqual([[0], [0]]);
});

test('a Capacity Block is drained on time while other groups keep every sweep waiting', async () => {
  const block = reservation(1, 2, { ReservationType: 'capacity-block', StartDate: 'now', EndDate: 'now+2h' });
  const yard = await createYard({ world: holding(block) });
  const blockEnd = Date.now() + 2 * HOUR * 1000;
  const annotated = groups(9, { ...inAccount(0), annotations: { 'example.com/owner': 'research' } });
  await estate(yard, [...annotated, gpuGroup(2, { reservation: cr(1) })]);
  const looks = slowMembers(yard, 600);

  await yard.advance((blockEnd - Date.now()) / 1000 - 41 * 60);

  expect([liveNodes(yard, 'workers'), looks.length > 9]).toEqual([[], true]);
});

test('what a sweep cannot read is counted, and the rest is still done', async () => {
  const yard = await createYard({ schedules: [] });
  await estate(yard, [group(inAccount(0)), group({ ...inAccount(1), name: 'other' })]);
  yard.aws.intercept((call, proceed) =>
    call.account === accountOf(0) && call.service === 'autoscaling'
      ? Promise.reject(new AwsError('Throttling', 'Rate exceeded'))
      : proceed(),
  );

  await yard.invoke('sweeper');

  expect(yard.logs.flatMap(({ subject }) => subject ?? []).sort()).toEqual([
    `${accountOf(0)}/us-east-1`,
    `${accountOf(0)}/us-east-1/ml`,
    yard.idOf('workers'),
  ]);
  expect([valuesOf(yard, 'SkippedWork'), valuesOf(yard, 'DriftedGroups')]).toEqual([[3], [0]]);
});

test('a fleet that was claimed and never started is started by the sweeper', async () => {
  const yard = await createYard();
  const mend = yard.aws.intercept((call, proceed) =>
    call.operation === 'StartExecution' ? Promise.reject(new Error('down')) : proceed(),
  );
  await expect(yard.api.applyFleet(groups(2))).rejects.toThrow();
  mend();

  await yard.advance(HOUR / 4);

  expect((await yard.api.allGroups()).map(({ state }) => state)).toEqual(['Ready', 'Ready']);
  expect(published(yard, 'Fleet Finished')[0]).toMatchObject({ state: 'Succeeded' });
});

test('a fleet whose execution ended without a word is summed up by the sweeper', async () => {
  const yard = await createYard();
  const started = yard.api.applyFleet(groups(2), { rollout: { concurrency: 1 } });
  await yard.advance(10);
  const execution = yard.executions.find(({ stateMachine }) => stateMachine === 'fleet');

  yard.stopExecution(execution, { silently: true });
  await yard.advance(HOUR / 4);

  expect(await finished(yard, started)).toMatchObject({ state: 'Halted', reason: expect.stringContaining('ABORTED') });
  expect(published(yard, 'Fleet Finished')).toHaveLength(1);
});
