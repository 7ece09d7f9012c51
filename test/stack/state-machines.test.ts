import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readAsset, readYamlAsset } from '../../sandbox/engine/assets.ts';
import { loadStack } from '../../sandbox/engine/stack.ts';
import { functionOf, statesOf, waitsForToken } from '../../sandbox/engine/states.ts';
import { ROOT } from '../../scripts/bundling.ts';
import { withDiagrams } from '../../scripts/diagram.ts';

const stack = loadStack('prod', { partition: 'aws', account: '111122223333', region: 'us-east-1' });
const machines = Object.values(stack.stateMachines);
const tasksOf = (definition) => statesOf(definition).filter(([, { Type }]) => Type === 'Task');
const callsOf = (definition) => tasksOf(definition).filter(([, task]) => !waitsForToken(task));

const LAMBDA_ERRORS = [
  'Lambda.ServiceException',
  'Lambda.AWSLambdaException',
  'Lambda.SdkClientException',
  'Lambda.TooManyRequestsException',
  'Lambda.ClientExecutionTimeoutException',
  'Lambda.ResourceNotReadyException',
  'Lambda.ENINotReadyException',
  'Lambda.EC2ThrottledException',
  'Lambda.Unknown',
  'Sandbox.Timedout',
];

describe.each(machines)('$name', ({ definition }) => {
  test('uses nothing that the embedded engine would ignore or get wrong', () => {
    const unsupported =
      /"(QueryLanguage|Assign|Arguments|Output|Iterator|HeartbeatSeconds)":|\{%|\$\$\.State\.|DISTRIBUTED/;
    const names = statesOf(definition).map(([name]) => name);
    const nested = JSON.stringify(statesOf(definition).map(([, state]) => [state.Branches, state.ItemProcessor]));

    expect(JSON.stringify(definition)).not.toMatch(unsupported);
    expect(nested).not.toMatch(/\$\$\.Execution\.(Input|StartTime)/);
    expect(names).toEqual([...new Set(names)]);
  });

  test('gives every task a time-out that its function reaches first', () => {
    for (const [name, task] of callsOf(definition)) {
      expect(task.TimeoutSeconds, name).toBeGreaterThan(stack.functions[functionOf(task)].timeout);
    }
  });

  test('goes on when a token never comes back, or its function fails', () => {
    for (const [name, task] of tasksOf(definition).filter(([, task]) => waitsForToken(task))) {
      expect(task.TimeoutSeconds, name).toBeGreaterThan(0);
      expect(
        task.Catch.flatMap(({ ErrorEquals }) => ErrorEquals),
        name,
      ).toEqual(['States.Timeout', 'States.ALL']);
    }
  });

  test("retries every task on Lambda's own errors", () => {
    for (const [name, task] of callsOf(definition)) {
      const retried = task.Retry?.flatMap(({ ErrorEquals }) => ErrorEquals) ?? [];
      if (!retried.includes('States.ALL')) expect(retried, name).toEqual(expect.arrayContaining(LAMBDA_ERRORS));
    }
  });
});

test('every handler is a function of the stack, which a trigger or a task calls', () => {
  const handlers = ['tasks', 'triggers'].flatMap((folder) =>
    readdirSync(join(ROOT, 'functions', folder)).map(
      (file) => `functions/${folder}/${file.replace('.ts', '.handler')}`,
    ),
  );
  const called = new Set([
    stack.apiFunction,
    ...[...stack.rules, ...stack.schedules].map(({ functionName }) => functionName),
    ...machines.flatMap(({ definition }) => tasksOf(definition).map(([, task]) => functionOf(task))),
  ]);

  expect([...called].map((name) => stack.functions[name].handler).sort()).toEqual(handlers.sort());
  expect([...called].sort()).toEqual(Object.keys(stack.functions).sort());
});

test('the diagrams in the docs are those of the definitions (npm run diagrams)', () => {
  const page = readAsset('docs/state-machines.md');

  expect(page.match(/```mermaid/g)).toHaveLength(machines.length);
  expect(page).toBe(withDiagrams(page, readYamlAsset));
});
