import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createYard, group, type Yard } from '../support/yard.ts';
import { violationsOf } from './botocore-models.ts';
import { type RecordedCall, readRecording, watchCalls } from './botocore-recording.ts';

const EXAMPLES = new URL('../../examples/', import.meta.url);
const TARGET_GROUP = 'arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef';
const PUBLIC_KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDIVsjc0V2AH3kFkmvXn0H0hZ9zCQf2C3nQ0m6C1sS5e';

const examples = readdirSync(EXAMPLES)
  .filter((name) => name.endsWith('.yaml'))
  .map((name) => parse(readFileSync(new URL(name, EXAMPLES), 'utf8')));

const beyondExamples = [
  group({ name: 'reserved', capacity: { reservation: 'cr-0123456789abcdef0' } }),
  group({ name: 'pooled', capacity: { pool: { tags: { pool: 'shared' } } } }),
  group({
    name: 'balanced',
    type: 'self-managed',
    ssh: { publicKey: PUBLIC_KEY },
    iam: { presets: ['autoScaler'] },
    placement: { strategy: 'partition', partitions: 3 },
    autoScalingGroup: { targetGroups: [TARGET_GROUP], loadBalancers: ['classic'], metrics: true },
  }),
];

async function liveThrough(yard: Yard, request: { name: string }) {
  const states = [
    await yard.apply({ ...request, tags: { withdrawn: 'soon' } }),
    await yard.apply({ ...request, labels: { changed: 'yes' }, metadata: { hopLimit: 2 } }, { consent: true }),
    await yard.scale(request.name, 2),
    await yard.delete(request.name),
  ].map(({ state, cause }) => cause?.message ?? state);
  expect(states, request.name).toEqual(['Ready', 'Ready', 'Ready', 'Deleted']);
}

/** A request's own misspelt type is put to EC2 on purpose, to learn that it does not exist. */
const isLookUpOfUnknownType = (violation: string) =>
  violation.startsWith('ec2:DescribeInstanceTypes.InstanceTypes[] cannot');

/** This botocore is older than EKS's rotation of certificate authorities. */
const isTooNew = (violation: string) =>
  /^eks:(List|Describe)CertificateAuthorit\w+ is not in the model$/.test(violation);

const violationsIn = (calls: RecordedCall[]) =>
  [...new Set(calls.flatMap(violationsOf))].filter(
    (violation) => !isLookUpOfUnknownType(violation) && !isTooNew(violation),
  );

const operationsIn = (calls: RecordedCall[]) =>
  new Set(calls.map(({ service, operation }) => `${service}:${operation}`));

async function callsOfExamples() {
  const yard = await createYard();
  const calls: RecordedCall[] = [];
  watchCalls(yard.aws, (call) => calls.push(call));
  for (const request of [...examples, ...beyondExamples]) await liveThrough(yard, request);
  return calls;
}

test("every distinct call satisfies botocore's API models", { timeout: 300_000 }, async () => {
  const recording = process.env.NODEYARD_RECORDED_CALLS;
  const calls = recording ? readRecording(recording) : await callsOfExamples();
  const { size } = operationsIn(calls);
  console.info(`${calls.length} distinct calls of ${size} operations, from ${recording ?? 'the examples'}`);

  expect(violationsIn(calls)).toEqual([]);
  expect(size).toBeGreaterThan(70);
});

const nodegroup = { clusterName: 'ml', nodegroupName: 'workers', subnets: ['subnet-1'], nodeRole: 'arn' };

test.each([
  [{ nodeRole: undefined }, 'eks:CreateNodegroup lacks nodeRole'],
  [{ labels: { team: '' } }, 'eks:CreateNodegroup.labels.team is below the minimum of 1'],
  [{ labels: { ['k'.repeat(64)]: 'v' } }, 'eks:CreateNodegroup.labels (a key) is above the maximum of 63'],
  [{ scalingConfig: { maxSize: 0 } }, 'eks:CreateNodegroup.scalingConfig.maxSize is below the minimum of 1'],
  [{ scalingConfig: { maxSize: 1.5 } }, 'eks:CreateNodegroup.scalingConfig.maxSize is not a whole number'],
  [{ taints: [{ effect: 'NoSchedule' }] }, 'eks:CreateNodegroup.taints[].effect cannot be NoSchedule'],
  [{ tags: {} }, 'eks:CreateNodegroup.tags is below the minimum of 1'],
  [{ zone: 'us-east-1a' }, 'eks:CreateNodegroup.zone is not in the model'],
])('the check refuses a node group with %j', (fault, violation) => {
  const input = { ...nodegroup, ...fault };

  expect(violationsOf({ service: 'eks', operation: 'CreateNodegroup', input })).toEqual([violation]);
});

test('the check refuses a name of which only a part fits the pattern', () => {
  const call = { service: 'iam', operation: 'GetRole', input: { RoleName: 'ml/workers' } };

  expect(violationsOf(call)).toEqual([expect.stringContaining('iam:GetRole.RoleName does not match')]);
});
