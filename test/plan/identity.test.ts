import { readFileSync } from 'node:fs';
import { CreateAccessEntryCommand, EKSClient } from '@aws-sdk/client-eks';
import { CreateRoleCommand, type CreateRoleCommandInput, DeleteRoleCommand, IAMClient } from '@aws-sdk/client-iam';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { policyPresets } from '../../shared/spec/request/identity.ts';
import { group } from '../support/yard.ts';
import {
  ACCOUNT,
  cluster,
  codesOf,
  liveInstances,
  pendingOf,
  planned,
  planOf,
  ready,
  SELF,
  yardWith,
} from './support.ts';

const kindsOf = ({ changes }: { changes: { kind: string }[] }) => changes.map(({ kind }) => kind);

test('a created role is confined, and gets every preset and policy that is asked for', async () => {
  const yard = await yardWith();
  const inlinePolicy = {
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Action: 's3:GetObject', Resource: '*' }],
  };
  const request = {
    iam: { path: '/nodeyard/ml/', presets: policyPresets, policies: ['AmazonS3ReadOnlyAccess'], inlinePolicy },
  };

  const { role, related, nodegroup } = await planned(yard, request);

  expect(role).toMatchObject({
    Path: '/nodeyard/ml/',
    PermissionsBoundary: expect.stringContaining('nodeyard-node-boundary'),
  });
  expect(nodegroup?.nodeRole).toBe(`arn:aws:iam::${ACCOUNT}:role/nodeyard/ml/${role?.RoleName}`);
  for (const right of [
    'AmazonS3ReadOnlyAccess',
    'AmazonEBSCSIDriverPolicy',
    's3:GetObject',
    'autoscaling:SetDesiredCapacity',
  ]) {
    expect(JSON.stringify(related('node-role'))).toContain(right);
  }
  await ready(yard, request);
  expect(pendingOf(await yard.plan(group(request)))).toEqual([]);
});

test('no role is shared between kinds of group, or between Linux and Windows', async () => {
  const yard = await yardWith();
  const names = [];

  for (const request of [{}, SELF, { ...SELF, image: { family: 'windows' } }]) {
    names.push((await planned(yard, request)).role?.RoleName);
  }

  expect(new Set(names).size).toBe(3);
});

test.each([
  ['API', 'access-entry'],
  ['CONFIG_MAP', 'aws-auth-mapping'],
])('in %s mode, self-managed nodes are let in by an %s', async (authenticationMode, kind) => {
  const yard = await yardWith({ Clusters: [cluster({ accessConfig: { authenticationMode } })] });

  expect(kindsOf((await planned(yard, SELF)).preview)).toContain(kind);
  // EKS admits a managed group's role, but may write it into aws-auth in a form that never matches.
  expect(kindsOf((await planned(yard)).preview).includes(kind)).toBe(authenticationMode === 'CONFIG_MAP');
  await ready(yard, SELF);
});

test('an access entry that outlived an earlier role of the same name is made anew', async () => {
  const yard = await yardWith();
  const { role } = await planned(yard, SELF);
  const iam = yard.client(IAMClient);
  const { Role } = await iam.send(new CreateRoleCommand(role as CreateRoleCommandInput));
  const entry = { clusterName: 'ml', principalArn: Role?.Arn, type: 'EC2_LINUX' };
  await yard.client(EKSClient).send(new CreateAccessEntryCommand(entry));
  await iam.send(new DeleteRoleCommand({ RoleName: Role?.RoleName }));
  await yard.advance(600);

  expect((await ready(yard, SELF)).nodes.ready).toBe(2);
});

test('an existing role is found by name, with its path, and gets a profile', async () => {
  const yard = await yardWith({ Roles: [{ RoleName: 'mine', Path: '/teams/' }] });
  const iam = { role: 'mine' };

  expect((await planned(yard, { iam })).nodegroup?.nodeRole).toBe(`arn:aws:iam::${ACCOUNT}:role/teams/mine`);
  const kinds = kindsOf((await planned(yard, { ...SELF, iam })).preview);
  expect([kinds.includes('node-role'), kinds.includes('instance-profile')]).toEqual([false, true]);
  await ready(yard, { ...SELF, iam });
});

test('an existing profile is used as it is, and its role is let in', async () => {
  const yard = await yardWith({ InstanceProfiles: [{ InstanceProfileName: 'mine', Roles: [{ RoleName: 'inside' }] }] });

  await ready(yard, { ...SELF, iam: { instanceProfile: 'mine' } });

  expect((await liveInstances(yard))[0]?.IamInstanceProfile?.Arn).toMatch(/\/mine$/);
});

test('an existing role that EC2 cannot assume is refused, and one without the worker policy warned of', async () => {
  const Statement = [{ Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }];
  const Roles = [
    { RoleName: 'function', AssumeRolePolicyDocument: JSON.stringify({ Statement }) },
    { RoleName: 'bare', AttachedManagedPolicies: [] },
  ];
  const yard = await yardWith({ Roles });

  expect(codesOf(await yard.plan(group({ iam: { role: 'function' } })))).toEqual(['RoleNotForEc2']);
  expect(codesOf(await yard.plan(group({ iam: { role: 'bare' } })))).toEqual(['RolePolicyMissing']);
});

test('a kubeadm group needs no EKS cluster, and its role may only read the join token', async () => {
  const request = parse(readFileSync('examples/kubeadm.yaml', 'utf8'));

  const { preview, related } = await planOf(request, { Clusters: [] });

  const rights = JSON.stringify(related('node-role'));
  expect(rights).toContain(`:parameter${request.kubeadm.joinTokenParameter}`);
  expect(rights).not.toMatch(/AmazonEKS|\*/);
  expect(kindsOf(preview)).not.toContain('access-entry');
});

test.each(['API', 'CONFIG_MAP'])(
  'a managed group of a custom Windows image joins under %s',
  async (authenticationMode) => {
    const yard = await yardWith({ Clusters: [{ name: 'ml', accessConfig: { authenticationMode } }] });

    await ready(yard, { image: { family: 'windows', id: 'ami-0123456789abcdef0' } });
    await yard.delete('workers');
    await yard.advance(60);

    expect(yard.aws.leftovers()).toEqual([]);
  },
);
