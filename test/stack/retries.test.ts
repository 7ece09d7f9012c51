import { expect, test } from 'vitest';
import { AwsError } from '../../sandbox/aws/aws-error.ts';
import { rebalance } from '../capacity/reserved.ts';
import { finished, groups } from '../org/support/fixtures.ts';
import { createYard, group, type Yard } from '../support/yard.ts';

/** The first invocation of each such function fails, however often the SDK itself tries. */
function failOnce(yard: Yard, names: RegExp, code: string) {
  const victims = new Map<string, object>();
  yard.aws.intercept((call, proceed) => {
    const { invocation } = yard;
    if (!invocation || call.service !== 'dynamodb' || !names.test(invocation.functionName)) return proceed();
    if (!victims.has(invocation.functionName)) victims.set(invocation.functionName, invocation);
    return victims.get(invocation.functionName) === invocation ? Promise.reject(new AwsError(code, 'No.')) : proceed();
  });
  return victims;
}

test('a throttled table halts neither a fleet nor a rebalancing run', async () => {
  const yard = await createYard();
  const victims = failOnce(yard, /^(fleet|rebalance)-/, 'ProvisionedThroughputExceededException');

  expect((await finished(yard, yard.api.applyFleet(groups(2)))).state).toBe('Succeeded');
  expect(await rebalance(yard)).toMatchObject({ state: 'Succeeded', unreachable: [] });

  expect(victims.size).toBeGreaterThanOrEqual(7);
});

test("a rebalancing run that is denied reports AWS's own words", async () => {
  const yard = await createYard();
  failOnce(yard, /^rebalance-decide$/, 'AccessDeniedException');

  expect(await rebalance(yard)).toMatchObject({ state: 'Failed', note: 'Denied: No.' });
});

test.each(['ResourceNotReadyException', 'ENINotReadyException', 'EC2ThrottledException'])(
  'ten minutes of Lambda.%s are waited out by the same executions',
  async (name) => {
    const yard = await createYard({ schedules: [] });
    const until = Date.now() + 600_000;
    await yard.submit(group());
    yard.aws.intercept((_call, proceed) => {
      if (yard.invocation?.executionArn && Date.now() < until) yard.invocation.lose(`Lambda.${name}`);
      return proceed();
    });

    expect((await finished(yard, yard.api.applyFleet(groups(1)))).state).toBe('Succeeded');
    await yard.advance(1);

    expect(Date.now()).toBeGreaterThan(until);
    expect(yard.executions.map(({ status }) => status)).toEqual(Array(3).fill('SUCCEEDED'));
  },
);

test('restarts back off, so that a request outlives three minutes in which every execution dies', async () => {
  const yard = await createYard({ schedules: [] });
  const until = Date.now() + 180_000;
  yard.aws.intercept((_call, proceed) => {
    if (yard.invocation?.executionArn && Date.now() < until) yard.kill();
    return proceed();
  });

  expect((await yard.apply(group())).state).toBe('Ready');

  expect(yard.executions.map(({ input }) => JSON.parse(input).waitSeconds ?? 0)).toEqual([0, 0, 15, 30, 60, 120]);
});
