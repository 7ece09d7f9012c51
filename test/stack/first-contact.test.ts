// Where AWS may behave in either of two ways, the pipeline must be right under each.
import { describe, expect, test } from 'vitest';
import { AwsError } from '../../sandbox/aws/aws-error.ts';
import { mappingsOf } from '../../sandbox/kube/aws-auth.ts';
import { openKube } from '../../sandbox/kube/open.ts';
import { sourceIdentityOf } from '../../shared/aws/source-identity.ts';
import { TEAM, TEAM_ACCOUNT, teamGrant, teamGroup, yardWith } from '../org/support/team.ts';
import { createYard, group, type Yard } from '../support/yard.ts';

describe('a managed group in a cluster that has only aws-auth', () => {
  const yardWhere = (settings: object) =>
    createYard({
      world: {
        Clusters: [{ name: 'ml', accessConfig: { authenticationMode: 'CONFIG_MAP' } }],
        Kubernetes: [{ cluster: 'ml', ...settings }],
      },
    });
  const mapped = (yard: Yard) => mappingsOf(openKube(yard.aws.contextOf(), 'ml')).map(({ rolearn }) => rolearn);

  test.each([true, false])("joins and leaves no mapping, when EKS keeps the role's path: %s", async (keepsPath) => {
    const yard = await yardWhere({ awsAuthKeepsPath: keepsPath });
    const before = mapped(yard);

    expect(await yard.apply(group())).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
    expect((await yard.plan(group())).changes.filter(({ action }) => action !== 'none')).toEqual([]);
    expect((await yard.delete('workers')).state).toBe('Deleted');

    expect(mapped(yard)).toEqual(before);
  });

  test('needs no right to aws-auth where EKS strips the path', async () => {
    const yard = await yardWhere({ rbac: ['nodes'] });

    expect((await yard.apply(group())).state).toBe('Ready');
    expect((await yard.delete('workers')).state).toBe('Deleted');
  });

  test('names that right as missing where EKS keeps the path', async () => {
    const yard = await yardWhere({ rbac: ['nodes'], awsAuthKeepsPath: true });

    expect(await yard.apply(group())).toMatchObject({
      state: 'Failed',
      cause: { message: expect.stringContaining('cluster-rbac-aws-auth.yml') },
    });
  });
});

test.each(['AttachRolePolicy', 'PutRolePolicy', 'AddRoleToInstanceProfile'])(
  'NoSuchEntity from %s, right after the create, is waited out',
  async (operation) => {
    const message = 'The role with name nodeyard-ml-workers cannot be found.';
    const faults = [{ operation: `iam:${operation}`, error: 'NoSuchEntity', status: 404, message, times: 2 }];
    const yard = await createYard({ world: { faults } });

    const { state } = await yard.apply(group({ type: 'self-managed', iam: { presets: ['autoScaler'] } }));

    expect([state, JSON.stringify(yard.logs).includes('NotVisibleYet')]).toEqual(['Ready', true]);
  },
);

test('a managed policy that does not exist is not waited for', async () => {
  const message = 'Policy arn:aws:iam::aws:policy/Missing does not exist or is not attachable.';
  const yard = await createYard({
    world: { faults: [{ operation: 'iam:AttachRolePolicy', error: 'NoSuchEntity', status: 404, message }] },
  });

  expect((await yard.apply(group())).cause).toMatchObject({ class: 'Invalid', message });
});

test('a dry run that EKS was denied is a denial, though EKS calls it an invalid request', async () => {
  const message = 'You are not authorized to launch instances with this launch template. Encoded message: abc';
  const faults = [{ operation: 'eks:CreateNodegroup', error: 'InvalidRequestException', message }];
  const yard = await createYard({ world: { faults } });

  expect((await yard.apply(group())).cause).toMatchObject({ class: 'Denied' });
});

describe("the member account's CloudTrail", () => {
  test('shows who asked, on every session that writes', async () => {
    const yard = await yardWith(teamGrant());
    const identities = new Set();
    yard.aws.intercept((call, proceed) => {
      if (call.input.RoleSessionName === 'nodeyard-write') identities.add(call.input.SourceIdentity);
      return proceed();
    });

    await yard.as(TEAM).applyGroup(teamGroup());
    await yard.settle();

    expect([...identities]).toEqual([`${TEAM_ACCOUNT}.research-ci.build-17`]);
  });

  test('does without, where the role does not yet allow a source identity', async () => {
    const yard = await createYard();
    yard.aws.intercept(async (call, proceed) => {
      if (!call.input.SourceIdentity) return proceed();
      throw new AwsError('AccessDenied', 'not authorized to perform: sts:SetSourceIdentity', 403);
    });

    expect((await yard.apply(group())).state).toBe('Ready');
  });

  test.each([
    ['arn:aws:iam::444455556666:user/ops/deploy', '444455556666.deploy'],
    ['events from 444455556666', 'events-from-444455556666'],
    [
      `arn:aws:sts::444455556666:assumed-role/AWSReservedSSO_Research_0123456789abcdef/${'x'.repeat(64)}`,
      `444455556666.Research_0123456789abcdef.${'x'.repeat(25)}`,
    ],
  ])('names %s', (requestedBy, identity) => {
    expect(sourceIdentityOf(requestedBy)).toBe(identity);
  });
});
