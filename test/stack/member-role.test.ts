import {
  AutoScalingClient,
  CreateOrUpdateTagsCommand,
  DeleteAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import {
  CreatePlacementGroupCommand,
  CreateTagsCommand,
  DeletePlacementGroupCommand,
  EC2Client,
} from '@aws-sdk/client-ec2';
import { CreateAccessEntryCommand, EKSClient } from '@aws-sdk/client-eks';
import {
  AttachRolePolicyCommand,
  CreateRoleCommand,
  DeleteRolePermissionsBoundaryCommand,
  IAMClient,
} from '@aws-sdk/client-iam';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { describe, expect, test } from 'vitest';
import { authorize } from '../../sandbox/aws/policy/authorizer.ts';
import { allowing } from '../../sandbox/aws/policy/statements.ts';
import { readYamlAsset } from '../../sandbox/engine/assets.ts';
import { evaluatorFor } from '../../sandbox/engine/cloudformation.ts';
import { shippedPolicies } from '../../sandbox/engine/shipped-policies.ts';
import { connect, hubClient } from '../../shared/aws/clients.ts';
import { PRESETS } from '../../shared/plan/identity/presets.ts';
import { createYard, group, type Yard } from '../support/yard.ts';

const PLACE = { account: '111122223333', region: 'us-east-1' };
const BOUNDARY = 'arn:aws:iam::111122223333:policy/nodeyard-node-boundary';
const OWNED = [{ Key: 'nodeyard:installation', Value: 'sandbox' }];
const TRUST = { Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'ec2.amazonaws.com' } };
const DENIED = { message: expect.stringMatching(/is not authorized to perform/) };

const asFunction = (yard: Yard, name: string, access: 'read' | 'write' = 'write') =>
  connect(yard.engine.hostFor(name), PLACE, access);

const newPlacementGroup = (GroupName: string, Tags?: typeof OWNED) =>
  new CreatePlacementGroupCommand({
    GroupName,
    Strategy: 'cluster',
    TagSpecifications: Tags && [{ ResourceType: 'placement-group', Tags }],
  });

const newRole = (more: object) =>
  new CreateRoleCommand({
    RoleName: 'some-role',
    Path: '/nodeyard/',
    PermissionsBoundary: BOUNDARY,
    AssumeRolePolicyDocument: JSON.stringify({ Version: '2012-10-17', Statement: [TRUST] }),
    ...more,
  });

describe('the member role', () => {
  test('creates only what carries the ownership tag, and deletes or retags nothing else', async () => {
    const yard = await createYard({ memberParameters: {} });
    const ec2 = asFunction(yard, 'placement-group').client(EC2Client);
    const { PlacementGroup: theirs } = await yard.client(EC2Client).send(newPlacementGroup('theirs'));

    await expect(ec2.send(newPlacementGroup('untagged'))).rejects.toMatchObject(DENIED);
    await expect(ec2.send(new DeletePlacementGroupCommand({ GroupName: 'theirs' }))).rejects.toMatchObject(DENIED);
    await expect(ec2.send(new CreateTagsCommand({ Resources: [theirs.GroupId], Tags: OWNED }))).rejects.toMatchObject(
      DENIED,
    );
    await ec2.send(newPlacementGroup('ours', OWNED));
    await ec2.send(new DeletePlacementGroupCommand({ GroupName: 'ours' }));
  });

  test("can neither delete nor claim another installation's ASG", async () => {
    const yard = await createYard({ memberParameters: {} });
    await yard.apply(group());
    const [ResourceId] = Object.keys(yard.aws.contextOf().region.autoScalingGroups);
    const tagAs = (Value: string) =>
      new CreateOrUpdateTagsCommand({
        Tags: [{ ...OWNED[0], Value, ResourceId, ResourceType: 'auto-scaling-group', PropagateAtLaunch: false }],
      });
    await yard.client(AutoScalingClient).send(tagAs('other'));
    const client = asFunction(yard, 'drain').client(AutoScalingClient);

    await expect(client.send(tagAs('sandbox'))).rejects.toMatchObject(DENIED);
    await expect(
      client.send(new DeleteAutoScalingGroupCommand({ AutoScalingGroupName: ResourceId })),
    ).rejects.toMatchObject(DENIED);
  });

  test('creates roles only on its path and under its boundary, and empowers no other', async () => {
    const yard = await createYard();
    const iam = asFunction(yard, 'node-identity').client(IAMClient);
    await yard.client(IAMClient).send(newRole({ RoleName: 'unbounded', PermissionsBoundary: undefined }));
    const PolicyArn = 'arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy';

    await expect(iam.send(newRole({ Path: '/' }))).rejects.toMatchObject(DENIED);
    await expect(iam.send(newRole({ Path: '/nodeyard-hub/sandbox/' }))).rejects.toMatchObject(DENIED);
    await expect(iam.send(newRole({ PermissionsBoundary: undefined }))).rejects.toMatchObject(DENIED);
    await expect(iam.send(new AttachRolePolicyCommand({ RoleName: 'unbounded', PolicyArn }))).rejects.toMatchObject(
      DENIED,
    );
    await iam.send(newRole({ Tags: OWNED }));
    await expect(iam.send(new DeleteRolePermissionsBoundaryCommand({ RoleName: 'some-role' }))).rejects.toMatchObject(
      DENIED,
    );
  });

  test('creates no access entry but for nodes', async () => {
    const eks = asFunction(await createYard(), 'node-identity').client(EKSClient);
    const entry = {
      clusterName: 'ml',
      principalArn: 'arn:aws:iam::111122223333:role/x',
      tags: { [OWNED[0].Key]: 'sandbox' },
    };

    await expect(eks.send(new CreateAccessEntryCommand(entry))).rejects.toMatchObject(DENIED);
  });

  test('as installed by default, passes no existing role and reads no other parameter', async () => {
    const yard = await createYard({ memberParameters: {} });
    const ssm = asFunction(yard, 'addons').client(SSMClient);

    const status = await yard.apply(group({ iam: { role: 'arn:aws:iam::111122223333:role/existing' } }));

    expect(status).toMatchObject({
      state: 'Failed',
      cause: { class: 'Denied', message: expect.stringContaining('iam:PassRole') },
    });
    await expect(ssm.send(new GetParameterCommand({ Name: '/payroll/key' }))).rejects.toMatchObject(DENIED);
  });

  test('as installed by default, is enough for a group of either kind', async () => {
    const yard = await createYard({ memberParameters: {} });

    for (const type of ['managed', 'self-managed']) {
      expect((await yard.apply(group({ name: type, type }))).state).toBe('Ready');
      expect((await yard.delete(type)).state).toBe('Deleted');
    }
  });

  test('changes nothing in a session that is not named for writing, even without the session policy', async () => {
    const yard = await createYard();
    const credentials = yard.aws.credentialsFor({
      ...PLACE,
      roleName: 'nodeyard-member',
      sessionName: 'nodeyard-read',
    });
    const ec2 = new EC2Client({ ...yard.host.members, region: PLACE.region, credentials } as never);

    await expect(ec2.send(newPlacementGroup('ours', OWNED))).rejects.toMatchObject(DENIED);
  });

  test("trusts no role of the hub but the stack's own", async () => {
    const yard = await createYard();
    const policies = shippedPolicies(yard.engine.stack);
    const { role } = yard.engine.stack.functions.validate;
    const input = { RoleArn: 'arn:aws:iam::444455556666:role/nodeyard-member', RoleSessionName: 'nodeyard-read' };
    const assumeAs = (arn: string) => () => {
      const roleOf = (account, name) => (name === 'caller' ? { ...role, arn } : policies.roleOf(account, name));
      const caller = { ...PLACE, arn, roleName: 'caller' };
      const call = { ...PLACE, service: 'sts', operation: 'AssumeRole', isWrite: false, input, caller };
      authorize({ ...policies, roleOf }, call, yard.aws.contextOf());
    };

    expect(assumeAs(role.arn)).not.toThrow();
    expect(assumeAs('arn:aws:iam::111122223333:role/nodeyard/a-node')).toThrow(/trust policy/);
    expect(assumeAs('arn:aws:iam::111122223333:role/nodeyard-hub/staging/validate')).toThrow(/trust policy/);
  });
});

describe("a function's own role", () => {
  test.each(['api', 'requested', 'validate', 'vending'])('%s gets no session that writes', async (name) => {
    const yard = await createYard();

    await expect(asFunction(yard, name).credentials()).rejects.toMatchObject({ code: 'MemberRoleUnavailable' });
    await expect(asFunction(yard, name, 'read').credentials()).resolves.toHaveProperty('accessKeyId');
  });

  test('reaches no other table', async () => {
    const dynamodb = hubClient((await createYard()).engine.hostFor('api'), DynamoDBClient);

    await expect(dynamodb.send(new GetItemCommand({ TableName: 'payroll', Key: {} }))).rejects.toMatchObject(DENIED);
  });
});

describe('the boundary of node roles', () => {
  const template = readYamlAsset('deploy/member-account.yml');
  const allows = (action: string, parameters = {}, resource = '*') => {
    const evaluate = evaluatorFor(template, { ...PLACE, partition: 'aws' }, parameters);
    const { Statement } = evaluate(template.Resources.NodeBoundary.Properties.PolicyDocument);
    return allowing(Statement, { action, resource }).length > 0;
  };

  const parameter = (name: string) => `arn:aws:ssm:us-east-1:111122223333:parameter${name}`;

  test('by default lets a node join and pull, and not push, delete or read secrets', () => {
    const harmful = ['ecr:PutImage', 'ecr:BatchDeleteImage', 'ec2:DeleteSnapshot', 'ec2:CreateTags'];
    const mayRead = (name: string, parameters = {}) => allows('ssm:GetParameter', parameters, parameter(name));

    expect(['ecr:BatchGetImage', 'ec2:DescribeInstances', 'ssm:GetDocument'].filter((one) => !allows(one))).toEqual([]);
    expect([...harmful, 'ssm:GetParametersByPath'].filter((action) => allows(action))).toEqual([]);
    expect(
      ['/payroll/key', '/nodeyard/lab/pipeline-token', '/nodeyard/lab/join-token'].map((one) => mayRead(one)),
    ).toEqual([false, false, true]);
    expect(mayRead('/nodes/licence', { NodeParameters: 'nodes/*' })).toBe(true);
  });

  test('with AllowPresets leaves room for the presets, but for no change to IAM policies', () => {
    const actions = Object.values(PRESETS).flatMap((preset) =>
      typeof preset === 'string' ? [] : preset('arn:aws').flatMap(({ Action }) => Action),
    );

    expect(actions.filter((action) => !allows(action, { AllowPresets: 'true' }))).toEqual([
      'iam:AttachRolePolicy',
      'iam:PutRolePolicy',
    ]);
  });

  test('follows its parameters', () => {
    expect([allows('s3:GetObject'), allows('s3:GetObject', { ExtraNodeActions: 'sqs:*,s3:Get*' })]).toEqual([
      false,
      true,
    ]);
    expect(allows('fsx:DeleteFileSystem')).toBe(false);
  });
});
