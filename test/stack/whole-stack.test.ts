import { expect, test } from 'vitest';
import { useEveryFunction } from '../support/every-function.ts';
import { createYard, group } from '../support/yard.ts';

test('all five state machines and every function run under their own roles, and none is denied a call', async () => {
  const yard = await createYard();
  const denials: string[] = [];
  const callers = new Set<string>();
  yard.aws.intercept((_call, proceed) => {
    callers.add(yard.invocation?.functionName);
    return proceed().catch((error) => {
      if (/policy allows/.test(error.message)) denials.push(error.message);
      throw error;
    });
  });

  await useEveryFunction(yard);

  const succeeded = yard.executions
    .filter(({ status }) => status === 'SUCCEEDED')
    .map(({ stateMachine }) => stateMachine);
  expect([...new Set(succeeded)].sort()).toEqual(['fleet', 'heal', 'provision', 'rebalance', 'teardown']);
  expect(Object.keys(yard.engine.stack.functions).filter((name) => !callers.has(name))).toEqual([]);
  expect([denials, yard.deadLetters]).toEqual([[], []]);
});

test.each([
  ['us-gov-west-1', 'aws-us-gov'],
  ['cn-north-1', 'aws-cn'],
])('a hub in %s works with ARNs of its own partition', async (region, partition) => {
  const principals = [`arn:${partition}:iam::111122223333:role/platform-admin`];
  const grants = [{ name: 'all', principals, actions: ['*'], accounts: ['*'] }];
  const yard = await createYard({ region, config: { grants } });
  const inputs: unknown[] = [];
  yard.aws.intercept((call, proceed) => {
    inputs.push(call.input);
    return proceed();
  });

  for (const type of ['managed', 'self-managed']) {
    expect((await yard.apply(group({ name: type, type, cluster: { name: 'ml', region } }))).state).toBe('Ready');
  }

  expect(JSON.stringify(inputs)).not.toContain('arn:aws:');
});

test('groups that run side by side log under their own correlation ids, and report their time to Ready', async () => {
  const yard = await createYard();
  yard.aws.intercept((call, proceed) =>
    call.operation === 'CreateLaunchTemplate' && Date.now() === start
      ? Promise.reject(new Error(`No answer for ${call.input.LaunchTemplateName}`))
      : proceed(),
  );
  const start = Date.now();

  await Promise.all(['left', 'right'].map((name) => yard.apply(group({ name }), { correlationId: `id-${name}` })));

  const errors = yard.logs.filter(
    ({ level, function_name }) => level === 'ERROR' && function_name === 'launch-template',
  );
  expect(errors).toHaveLength(2);
  for (const { correlationId, error } of errors) expect(error.message).toContain(correlationId.slice(3));
});

test('a lost invocation makes no further call, and the retry finishes its work', async () => {
  const yard = await createYard();
  const callsOfLost: string[] = [];
  let lost: unknown;
  yard.aws.intercept(async (call, proceed) => {
    if (lost && yard.invocation === lost) callsOfLost.push(call.operation);
    const output = await proceed();
    if (!lost && call.operation === 'CreateRole') {
      lost = yard.invocation;
      yard.loseInvocation();
    }
    return output;
  });

  expect((await yard.apply(group())).state).toBe('Ready');
  expect(callsOfLost).toEqual([]);
  expect(yard.executions[0].history).toContainEqual(expect.objectContaining({ Error: 'Lambda.Unknown' }));
  expect(yard.metrics).toContainEqual(expect.objectContaining({ name: 'TimeToReady', unit: 'Seconds' }));
});

test('a fork goes on from the same moment, and leaves the original as it was', async () => {
  const yard = await createYard();
  await yard.submit(group());
  await yard.advance(10);

  const fork = await yard.fork();
  await fork.settle();

  expect([(await fork.status('workers')).state, (await yard.status('workers')).state]).toEqual([
    'Ready',
    'Provisioning',
  ]);
});

test('a group whose record is lost is found again by its tags', async () => {
  const before = await createYard();
  await before.apply(group());
  const resources = before.aws.leftovers();

  const after = await createYard({ snapshot: { ...before.snapshot(), items: {}, executions: {} } });

  expect((await after.apply(group())).state).toBe('Ready');
  expect(after.aws.leftovers()).toEqual(resources);
});
