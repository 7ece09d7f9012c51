// One installation, from its first deployment to its removal. It is seen only as its users see it: through npm, the
// signed command line, the event bus and the member accounts.
import { readFileSync } from 'node:fs';
import { CloudFormationClient, DescribeStacksCommand, GetTemplateCommand } from '@aws-sdk/client-cloudformation';
import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { holding, pooled, reservation } from '../capacity/reserved.ts';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { group } from '../support/group.ts';
import { type Hub, PLACE, PREFIX, startHub } from './hub/hub.ts';
import { installed } from './hub/programs.ts';

const WHERE = ['--region', PLACE.region];
const BOUNDARY = `arn:aws:iam::${PLACE.account}:policy/hub-boundary`;
const PARAMETERS = ['organizationId=o-a1b2c3d4e5', `permissionsBoundary=${BOUNDARY}`, 'roleTags=team=platform'].flatMap(
  (parameter) => ['--param', parameter],
);
const PATIENTLY = { timeout: 150_000, interval: 2000 };
const ONE_NODE = { size: { min: 1, desired: 1, max: 2 } };
const NEW_NODES = { volumes: { root: { size: 100 } } };

let hub: Hub;

beforeAll(async () => {
  hub = await startHub();
});
afterAll(() => hub?.stop());
beforeEach(({ onTestFailed }) => {
  const errors = () => hub.log().match(/^.*(ERROR|Error).*$/gm) ?? [];
  onTestFailed(() => console.error(errors().slice(-10).join('\n')));
});

const deploy = (node: string, ...words: string[]) => hub.npm(node, 'run', 'deploy', '--', ...WHERE, ...words);

async function succeeds(...words: string[]) {
  const { exit, output, json } = await hub.nodeyard(...words);
  expect(exit, output).toBe(0);
  return json;
}

const fileOf = (request: { name: string }) => hub.write(`${request.name}.json`, JSON.stringify(request));
const apply = async (request: { name: string }) => (await succeeds('apply', fileOf(request), '--yes')).groups[0];
const statusOf = async (name: string) => (await hub.nodeyard('status', name)).json.groups[0];

const instancesOf = (name: string) =>
  Object.values(hub.members.contextOf().region.instances)
    .filter(({ State }) => State.Name === 'running')
    .filter(({ Tags }) => Tags.some(({ Key, Value }) => Key === 'nodeyard:group' && Value.endsWith(`/${name}`)));
const idsOf = (name: string) => instancesOf(name).map(({ InstanceId }) => InstanceId);

function send(DetailType: string, detail: object, Source = 'example') {
  const entry = { EventBusName: PREFIX, Source, DetailType, Detail: JSON.stringify(detail) };
  return hub.client(EventBridgeClient).send(new PutEventsCommand({ Entries: [entry] }));
}

test('the stack deploys, and its endpoint is printed', async () => {
  const { exit, output } = await deploy(process.execPath, ...PARAMETERS);

  expect(exit, output).toBe(0);
  expect(output).toMatch(/^NODEYARD_TARGET=https:\/\/\w+\.execute-api\.eu-west-1\.amazonaws\.com\/prod$/m);
  expect(await succeeds('doctor', '--region', 'us-east-1', '--cluster', 'ml')).toMatchObject({ healthy: true });
});

test('every role has the boundary and the tags, and the API logs who called', async () => {
  const { TemplateBody } = await hub.client(CloudFormationClient).send(new GetTemplateCommand({ StackName: PREFIX }));
  const { Resources } = JSON.parse(TemplateBody);
  const roles = Object.values(Resources).filter(({ Type }) => Type === 'AWS::IAM::Role');

  expect(
    new Set(roles.map(({ Properties }) => JSON.stringify([Properties.PermissionsBoundary, Properties.Tags]))),
  ).toEqual(new Set([JSON.stringify([BOUNDARY, [{ Key: 'team', Value: 'platform' }]])]));
  expect(Resources.ApiStage.Properties.AccessLogSetting.Format).toContain('$context.identity.userArn');
});

describe.concurrent('the deployed stack', () => {
  test('creates, rolls and deletes a managed group', async () => {
    const request = group({ name: 'managed', ...ONE_NODE });
    expect(await apply(request)).toMatchObject({ state: 'Ready', nodes: { ready: 1 } });
    const [old] = idsOf('managed');

    const { id, state } = await apply({ ...request, ...NEW_NODES });
    expect([state, idsOf('managed').length, idsOf('managed').includes(old)]).toEqual(['Ready', 1, false]);

    expect((await succeeds('delete', 'managed', '--yes')).groups).toMatchObject([{ state: 'Deleted' }]);
    expect(hub.members.leftovers(id)).toEqual([]);
  });

  test('rolls back an image whose nodes do not join', async () => {
    const ImageId = 'ami-0badbadbadbadbad0';
    const request = group({ name: 'unlucky', type: 'self-managed', ...ONE_NODE });
    await apply(request);
    const before = idsOf('unlucky');
    hub.members.addWorld({ badImages: [ImageId] });

    const change = { image: { id: ImageId, family: 'al2023' }, update: { joinTimeout: '5s' } };
    const { exit, json, output } = await hub.nodeyard('apply', fileOf({ ...request, ...change }), '--yes');

    expect(exit, output).toBe(1);
    expect(json.groups).toMatchObject([
      { state: 'Degraded', cause: { message: expect.stringMatching(/rolled back/) } },
    ]);
    expect(idsOf('unlucky')).toEqual(before);
  });

  test("builds a new account's blueprint, and a group that an event asks for", async () => {
    await send('Account Vended', { accountId: '555555555555', accountName: 'Web Shop' });
    await send('NodeGroup Requested', { request: group({ name: 'requested', ...ONE_NODE }) });

    await expect
      .poll(() => statusOf('555555555555/us-east-1/main/system'), PATIENTLY)
      .toMatchObject({ state: 'Ready' });
    await expect.poll(() => statusOf('requested'), PATIENTLY).toMatchObject({ state: 'Ready' });
  });

  test("passes the smoke test in a member account, which leaves others' groups alone", async () => {
    const { exit, output } = await hub.smoke('--account', '444455556666', 'ml', 'us-east-1');

    expect(exit, output).toBe(0);
    expect((await statusOf('requested')).state).toBe('Ready');
  });

  test('moves an On-Demand node into an idle reservation', async () => {
    await apply(pooled('pooled', 1));
    hub.members.addWorld(holding(reservation(1, 1)));

    const { totals } = await succeeds('rebalance');

    expect(totals).toMatchObject({ used: 1, idle: 0, nodesPaidTwice: 0 });
  });
});

test("each of AWS's events about a node goes from the bus to its drain", async () => {
  const cluster = controlCluster(hub.members, 'ml', PLACE);
  const { region } = hub.members.contextOf(PLACE);
  const where = { cluster: { name: 'ml', region: PLACE.region }, size: { min: 0, desired: 4, max: 5 } };
  const { id } = await apply(
    group({ name: 'spot', type: 'self-managed', capacity: { spot: { rebalance: true } }, ...where }),
  );
  const isRunning = (instanceId: string) =>
    hub.members.contextOf(PLACE).region.instances[instanceId]?.State.Name === 'running';
  const nodeOf = (instanceId: string) => cluster.nodes().find((node) => node.instanceId === instanceId);
  for (const on of Object.keys(region.instances)) cluster.addPod({ name: `pod-${on}`, on, graceSeconds: 1 });
  function forward(name: string, fields: object) {
    const sample = JSON.parse(readFileSync(`events/${name}.json`, 'utf8'));
    return send(sample['detail-type'], { ...sample.detail, ...fields }, sample.source);
  }

  hub.members.addWorld({ incidents: [{ group: 'spot', kind: 'scale-in' }] });
  const [{ AutoScalingGroupName, members }] = Object.values(hub.members.contextOf(PLACE).region.autoScalingGroups);
  const [held] = Object.keys(members).filter((instanceId) => members[instanceId].held);
  const [warned, atRisk, retiring] = Object.keys(members).filter((instanceId) => instanceId !== held);
  await forward('lifecycle-action', { AutoScalingGroupName, EC2InstanceId: held, NotificationMetadata: `prod ${id}` });
  await expect.poll(() => isRunning(held), PATIENTLY).toBe(false);

  await forward('scheduled-retirement', {
    affectedEntities: [{ entityValue: retiring }],
    startTime: new Date(Date.now() + 14 * 86_400_000).toUTCString(),
  });
  const sweptAway = () => hub.invoke('sweeper', {}).then(() => !isRunning(retiring));
  await expect.poll(sweptAway, { ...PATIENTLY, interval: 10_000 }).toBe(true);

  await forward('rebalance-recommendation', { 'instance-id': atRisk });
  await expect.poll(() => nodeOf(atRisk)?.taints, PATIENTLY).toMatchObject([{ key: 'nodeyard/retiring' }]);
  await forward('spot-interruption-warning', { 'instance-id': warned });
  await expect
    .poll(() => cluster.evicted().map(({ pod }) => pod), PATIENTLY)
    .toEqual([held, retiring, warned].map((instanceId) => `default/pod-${instanceId}`));

  expect(cluster.killed()).toEqual([]);
  expect((await succeeds('delete', 'spot', '--yes')).groups).toMatchObject([{ state: 'Deleted' }]);
});

describe('faults and deployments', () => {
  test('throttling by API Gateway, Lambda and DynamoDB, and a lost invocation, do not fail a request', async () => {
    const lambda = ['Lambda.TooManyRequestsException', 'Lambda.ServiceException', 'Sandbox.Timedout'];
    // More than the SDK retries by itself.
    const table = Array(4).fill('ProvisionedThroughputExceededException');
    const gateway = [true, true];
    const isTask = ({ version, event }) => version !== '$LATEST' && JSON.stringify(event).includes('/shaken');
    Object.assign(hub.faults, {
      isApiThrottled: () => gateway.pop(),
      invocation: (call) => (isTask(call) ? lambda.pop() : undefined),
      table: (functionName) => (functionName !== 'api' && lambda.length === 0 ? table.pop() : undefined),
    });

    expect(await apply(group({ name: 'shaken', type: 'self-managed', ...ONE_NODE }))).toMatchObject({ state: 'Ready' });
    expect([...lambda, ...table, ...gateway]).toEqual([]);
  });

  test('a deployment that leaves out a parameter is refused', async () => {
    const { exit, output } = await deploy(process.execPath);

    expect(exit).toBe(1);
    expect(output).toContain(PARAMETERS.join(' '));
  });

  test('a run in flight ends on the code that it began with, while Node 24 deploys other code', async () => {
    const cluster = controlCluster(hub.members);
    const [old] = idsOf('shaken');
    cluster.addPod({ name: 'database', on: old, pinned: true, graceSeconds: 0 });
    const rolled = apply(group({ name: 'shaken', type: 'self-managed', ...ONE_NODE, ...NEW_NODES }));
    await expect.poll(() => idsOf('shaken'), PATIENTLY).toHaveLength(2);
    const example = parse(readFileSync('nodeyard.config.yml', 'utf8'));
    const config = hub.write('config.json', JSON.stringify({ ...example, blueprints: [] }));

    const { exit, output } = await deploy(installed('bin/node'), ...PARAMETERS, '--param', `config=${config}`);
    expect(exit, output).toBe(0);
    const versionsFrom = (start: number) =>
      new Set(hub.invocations.slice(start).flatMap(({ version }) => (version === '$LATEST' ? [] : version)));
    const deployedAt = hub.invocations.length;
    cluster.release('database');

    expect(await rolled).toMatchObject({ state: 'Ready', nodes: { ready: 1 } });
    expect([idsOf('shaken').includes(old), cluster.killed()]).toEqual([false, []]);
    expect(versionsFrom(deployedAt)).toEqual(new Set(['1']));

    const endedAt = hub.invocations.length;
    expect((await succeeds('delete', 'shaken', '--yes')).groups).toMatchObject([{ state: 'Deleted' }]);
    expect(versionsFrom(endedAt)).toContain('2');
  });
});

test('the sweeper runs, and reports its metrics', async () => {
  await hub.invoke('sweeper', {});

  expect(hub.log()).toContain('"Name":"RunsInFlight"');
});

test("invocations and their calls are traced, and no span holds a cluster's token", () => {
  const spans = hub.datagrams.map((datagram) => Buffer.from(datagram.split('\nT1S')[1] ?? '', 'base64').toString());

  expect(spans.some((span) => span.includes(`${PREFIX}-api`) && span.includes('http.response.status_code'))).toBe(true);
  expect([...spans, hub.log()].filter((text) => text.includes('k8s-aws-v1'))).toEqual([]);
});

test('the stack is removed, and its nodes go on running', async () => {
  const { exit, output } = await hub.npm(process.execPath, 'exec', '--', 'serverless', 'remove', ...WHERE);

  expect(exit, output).toBe(0);
  const described = hub.client(CloudFormationClient).send(new DescribeStacksCommand({ StackName: PREFIX }));
  await expect(described).rejects.toThrow(/does not exist/);
  expect((await hub.client(LambdaClient).send(new ListFunctionsCommand())).Functions).toEqual([]);
  const { Table } = await hub.client(DynamoDBClient).send(new DescribeTableCommand({ TableName: PREFIX }));
  expect([Table?.DeletionProtectionEnabled, idsOf('requested').length]).toEqual([true, 1]);
});
