import { expect, test } from 'vitest';
import { AwsError } from '../../sandbox/aws/aws-error.ts';
import { createYard } from '../support/yard.ts';
import { finished, groups } from './support/fixtures.ts';

/** The seconds from each group's end to the next one's start, and from the last one's to the fleet's. */
async function gapsIn(yard) {
  const fleet = await finished(yard, yard.api.applyFleet(groups(3), { rollout: { concurrency: 1 } }));
  const of = (machine) => yard.executions.filter(({ stateMachine }) => stateMachine === machine);
  const starts = [
    ...of('provision')
      .slice(1)
      .map(({ startedAt }) => startedAt),
    of('fleet')[0].stoppedAt,
  ];
  expect(fleet.counts.succeeded).toBe(3);
  return of('provision').map(({ stoppedAt }, index) => (starts[index] - stoppedAt) / 1000);
}

test('a fleet goes on in the instant that a group is done', async () => {
  expect(await gapsIn(await createYard())).toEqual([0, 0, 0]);
});

test('so it does when the group ends just before the fleet begins to wait', async () => {
  const yard = await createYard({ world: { timings: { nodegroupSetup: 0, scaling: 0, launch: 0, boot: 0 } } });
  yard.aws.intercept(async (call, proceed) => {
    if (yard.invocation?.functionName === 'fleet-wait' && call.operation === 'GetItem') {
      const { stoppedAt } = yard.executions.at(-1);
      if (!stoppedAt) await new Promise((resolve) => setTimeout(resolve, 14_000));
    }
    return proceed();
  });

  expect(Math.max(...(await gapsIn(yard)))).toBeLessThanOrEqual(14);
  expect(yard.executions[0].history.filter(({ type }) => type === 'StateCaught')).toEqual([]);
});

test.each(['recover', 'fleet-wait'])('a fleet that is never told, since %s fails, still finds out', async (broken) => {
  const yard = await createYard();
  yard.aws.intercept((call, proceed) => {
    const isWake = JSON.stringify(call.input.Key ?? {}).includes('wake');
    if (isWake && yard.invocation?.functionName === broken) throw new AwsError('AccessDeniedException', 'No.');
    return proceed();
  });

  expect(Math.max(...(await gapsIn(yard)))).toBeLessThanOrEqual(30);
});

test('groups that a plan has found unchanged are not compared again, and a changed one is applied', async () => {
  const yard = await createYard();
  const requests = groups(3);
  await finished(yard, yard.api.applyFleet(requests));
  requests[1] = { ...requests[1], tags: { team: 'research' } };
  const unchanged = (await yard.api.plan(requests)).map((plan) => (plan.unchanged ? plan.id : undefined));
  const described = new Set();
  yard.aws.intercept((call, proceed) => {
    if (call.operation === 'DescribeNodegroup') described.add(call.input.nodegroupName);
    return proceed();
  });

  const fleet = await finished(yard, yard.api.applyFleet(requests, { unchanged }));

  expect(fleet.groups.map(({ outcome }) => outcome)).toEqual(['unchanged', 'succeeded', 'unchanged']);
  expect([...described]).toEqual(['g-01']);
});

test('a group whose last request failed is not unchanged, even with nothing to change in AWS', async () => {
  const yard = await createYard();
  const [request] = groups(1, { type: 'self-managed' });
  yard.aws.addWorld({ Kubernetes: [{ cluster: 'ml', reachable: false }] });
  await yard.apply(request);
  yard.aws.addWorld({ Kubernetes: [{ cluster: 'ml', reachable: true }] });

  const { changes, unchanged } = await yard.plan(request);

  expect([changes.filter(({ action }) => action !== 'none'), unchanged]).toEqual([[], undefined]);
});
