import { AutoScalingClient, DeleteTagsCommand, SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { IAMClient, PutRolePolicyCommand } from '@aws-sdk/client-iam';
import { describe, expect, test } from 'vitest';
import { cr, GPU, holding, reservation } from '../capacity/reserved.ts';
import { actions, tagsOf } from '../lifecycle/support/look.ts';
import { createYard, group } from '../support/yard.ts';
import { CLUSTER, estate, QUICK, userDataOf } from './estate.ts';
import { base64, mime, script } from './other-tool.ts';

const codes = ({ problems }) => problems.map(({ code }) => code);
const rolled = (request) => ({ ...request, metadata: { hopLimit: 3 } });
const EKSCTL = { 'alpha.eksctl.io/nodegroup-name': 'ng-1', 'alpha.eksctl.io/cluster-name': 'ml' };

describe('a managed group', () => {
  test('adds versions to its own template, and a delete leaves that and its role', async () => {
    const { yard, adopt, plainManaged, nodegroups, region, runningIds } = await estate();
    const id = await plainManaged('web');
    await yard.advance(60);
    const [{ request }] = await adopt();

    for (const hopLimit of [2, 3]) await yard.apply({ ...request, metadata: { hopLimit } });

    expect(nodegroups()).toMatchObject([{ nodegroupName: 'web', launchTemplate: { id, version: '3' } }]);
    expect(Object.keys(region().launchTemplates[id].versions)).toEqual(['1', '3']);
    expect((await yard.delete('web')).state).toBe('Deleted');
    await yard.advance(60);
    expect([runningIds(), yard.aws.leftovers(yard.idOf('web')), region().launchTemplates[id].Tags]).toEqual([
      [],
      [],
      [],
    ]);
    expect(yard.aws.contextOf().account.roles.web).toBeDefined();
  });

  test('without a template takes labels and a new release in place, and keeps its name', async () => {
    const { yard, adopt, plainManaged, nodegroups, runningIds } = await estate();
    await plainManaged('web', false, { diskSize: 50 });
    await yard.advance(60);
    const [found] = await adopt();
    const old = runningIds();

    await yard.apply({ ...found.request, labels: { team: 'b' } });
    expect(runningIds()).toEqual(old);
    yard.aws.addWorld({ publishImages: true });
    await yard.advance(15);
    expect((await yard.upgrade('web')).state).toBe('Ready');

    expect(codes(found)).toContain('FirstChangeReplaces');
    expect(nodegroups()).toMatchObject([{ nodegroupName: 'web', launchTemplate: undefined, labels: { team: 'b' } }]);
    expect(runningIds().filter((id) => old.includes(id))).toEqual([]);
    await expect(yard.submit(rolled(found.request))).rejects.toMatchObject({ reason: 'needs-consent' });
  });

  test('that shares its template never writes to it, and its successor has its tags', async () => {
    const { yard, tool, adopt, plainManaged, nodegroups, region } = await estate();
    const id = await plainManaged('aaa', undefined, { tags: { owner: 'platform' } });
    await tool.managed('b', nodegroups()[0].nodeRole, { launchTemplate: { id, version: '1' } });
    await yard.advance(60);
    const template = structuredClone(region().launchTemplates[id]);
    const [a, b] = await adopt();

    await yard.apply(rolled(a.request), { consent: true });

    expect(nodegroups()).toMatchObject([
      { nodegroupName: 'b' },
      { nodegroupName: 'aaa-r2', tags: { owner: 'platform' } },
    ]);
    expect([actions(await yard.plan(b.request)), region().launchTemplates[id]]).toEqual([[], template]);
    expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('aaa')))).state).toBe('Ready');
    expect(actions(await yard.plan(a.request))).toEqual([]);
  });

  test('in a full reservation is adopted as it is, and rolls within its slots', async () => {
    const { yard, tool, adopt, plainManaged, instances, runningIds } = await estate();
    yard.aws.addWorld(holding(reservation(1, 2)));
    const target = {
      CapacityReservationSpecification: { CapacityReservationTarget: { CapacityReservationId: cr(1) } },
    };
    await plainManaged('gpu', target, {
      instanceTypes: [GPU],
      amiType: 'AL2023_x86_64_NVIDIA',
      subnets: tool.subnets.slice(0, 1),
    });
    await yard.advance(60);
    const old = runningIds();
    const [{ request, problems }] = await adopt();

    expect(problems.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect([request.capacity, actions(await yard.plan(request))]).toEqual([{ reservation: cr(1) }, []]);
    expect((await yard.apply(rolled(request))).state).toBe('Ready');
    expect(instances('gpu').map((one) => [old.includes(one.InstanceId), one.CapacityReservationId])).toEqual([
      [false, cr(1)],
      [false, cr(1)],
    ]);
  });
});

describe('an Auto Scaling group', () => {
  test('with nodes of several versions rolls none until an edit, and then all', async () => {
    const { yard, tool, adopt, plainAsg, asgs, runningIds, region } = await estate();
    const id = await plainAsg('batch.nodes.old.');
    await yard.advance(60);
    await tool.version(id, { Monitoring: { Enabled: true } });
    const AutoScalingGroupName = 'batch.nodes.old.';
    await yard
      .client(AutoScalingClient)
      .send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: 3 }));
    await yard.advance(60);
    const old = runningIds();
    const [found] = await adopt({ names: [AutoScalingGroupName] });

    expect([found.name, found.request.launchTemplate, codes(found)]).toEqual([
      'batch-nodes-old-',
      { id, version: 2 },
      ['NodesOnEarlierVersions'],
    ]);
    await yard.scale(found.name, 4);
    expect(runningIds()).toEqual(expect.arrayContaining(old));
    await yard.apply({ ...found.request, labels: { pool: 'batch' } });

    await yard.advance(60);
    expect(runningIds().filter((one) => old.includes(one))).toEqual([]);
    expect(asgs(found.name)).toMatchObject([{ AutoScalingGroupName, DesiredCapacity: 4 }]);
    expect(Object.keys(region().launchTemplates[id].versions)).toEqual(['1', '2']);
  });

  test('goes back to the template that it came with when new nodes do not join', async () => {
    const { yard, adopt, plainAsg, asgs, runningIds } = await estate();
    const id = await plainAsg('web');
    await yard.advance(60);
    const [{ request }] = await adopt();
    const old = runningIds();
    yard.aws.addWorld({ badImages: ['ami-0bad0bad0bad0bad0'] });

    const status = await yard.apply({ ...request, image: { id: 'ami-0bad0bad0bad0bad0' } });

    await yard.advance(60);
    expect(status.cause.message).toContain('was rolled back');
    expect([asgs('web')[0].LaunchTemplate, runningIds()]).toMatchObject([{ LaunchTemplateId: id, Version: '1' }, old]);
    expect(yard.aws.leftovers(yard.idOf('web')).filter(({ kind }) => kind === 'launch-template')).toEqual([]);
  });

  test('on a stock image upgrades, and a successor in another zone has its settings and tags', async () => {
    const { yard, tool, adopt, plainAsg, asgs, instances } = await estate();
    await plainAsg('web', {}, { HealthCheckGracePeriod: 120, tags: { 'k8s.io/owner': 'platform' } });
    await yard.advance(60);
    const [{ request }] = await adopt();
    yard.aws.addWorld({ publishImages: true });
    await yard.advance(15);

    await yard.upgrade('web');
    const moved = { ...request, network: { subnets: tool.subnets.slice(1) } };
    expect(codes(await yard.plan(moved))).toContain('AttachmentsNotCopied');
    await yard.apply(moved, { consent: true });

    expect(instances('web').map(({ ImageId }) => ImageId)).not.toContain(tool.images.al2023);
    expect(asgs('web').map((asg) => [asg.HealthCheckGracePeriod, tagsOf(asg)['k8s.io/owner']])).toEqual([
      [120, 'platform'],
    ]);
  });

  test('whose tags its old owner took off is not deleted as if it were gone, and can be adopted again', async () => {
    const { yard, adopt, plainAsg } = await estate();
    await plainAsg('web');
    await yard.advance(60);
    const [{ request }] = await adopt();
    await yard.apply({ ...request, update: { maxSurge: 2 } });
    const Tags = ['nodeyard:group', 'nodeyard:installation'].map((Key) => ({
      Key,
      ResourceId: 'web',
      ResourceType: 'auto-scaling-group',
    }));
    await yard.client(AutoScalingClient).send(new DeleteTagsCommand({ Tags }));

    expect((await yard.delete('web')).cause.code).toBe('OwnershipLost');
    expect(await adopt()).toMatchObject([{ outcome: 'accepted' }]);
    expect(actions(await yard.plan({ ...request, update: { maxSurge: 2 } }))).toEqual([]);
  });
});

describe('user data', () => {
  test('that bootstraps through a file of its own passes whole, and takes no second call', async () => {
    const { yard, tool, adopt, plainAsg, region } = await estate();
    const files = JSON.stringify([
      { path: '/var/lib/cloud/scripts/eksctl/bootstrap.al2.sh', content: `#!/bin/bash\n${tool.bootstrapCall()}\n` },
    ]);
    const UserData = base64(
      `#cloud-config\nwrite_files: ${files}\nruncmd: [[/var/lib/cloud/scripts/eksctl/bootstrap.al2.sh]]\n`,
    );
    await plainAsg('web', { ImageId: tool.images.ubuntu, UserData }, { MinSize: 0, DesiredCapacity: 0 });
    const [{ request }] = await adopt();

    await yard.apply(rolled(request));

    const own = Object.values(region().launchTemplates).find(({ LaunchTemplateName }) =>
      LaunchTemplateName.startsWith('nodeyard-'),
    );
    expect(own.versions[1].data.UserData).toBe(UserData);
    expect(codes(await yard.plan({ ...request, userData: { before: ['echo more'] } }))).toContain(
      'BootstrapCalledTwice',
    );
  });

  test('keeps the scripts that follow its call behind it', async () => {
    const { yard, tool, adopt, plainAsg, instances } = await estate();
    await plainAsg('web', {
      ImageId: tool.images.ubuntu,
      UserData: base64(mime(script(tool.bootstrapCall()), script('echo joined'))),
    });
    await yard.advance(60);
    const [{ request }] = await adopt();

    await yard.apply({ ...request, userData: { before: ['echo first'] } });

    expect(userDataOf(instances('web').at(-1))).toMatch(/echo first.*bootstrap\.sh.*echo joined/s);
  });

  test('gains a bootstrap when a stock managed group moves to a custom image', async () => {
    const { yard, tool, adopt, plainManaged } = await estate();
    await plainManaged('web', { UserData: base64(mime(script('echo before'))) });
    await yard.advance(60);
    const [{ request }] = await adopt();

    const status = await yard.apply({ ...request, image: { id: tool.images.al2023 } }, { consent: true });

    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
  });
});

describe('a group is left alone', () => {
  test.each([
    ['shows no bootstrap', { UserData: base64('#!/bin/bash\n/opt/join\n') }, {}],
    [
      'names a subnet',
      { SecurityGroupIds: undefined, NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: 'subnet-0a1' }] },
      {},
    ],
    ['Karpenter', {}, { tags: { 'karpenter.sh/nodepool': 'default' } }],
    [
      'CapacityReservationPreference',
      {},
      { CapacityReservationSpecification: { CapacityReservationPreference: 'none' } },
    ],
    [
      'the number of asgTags',
      {},
      { tags: Object.fromEntries(Array.from({ length: 48 }, (_, index) => [`k8s.io/${index}`, 'x'])) },
    ],
  ])('with the reason: %s', async (reason, data, settings) => {
    const { yard, adopt, plainAsg, recordWrites } = await estate();
    await plainAsg('web', data, { MinSize: 0, DesiredCapacity: 0, ...settings });
    const writes = recordWrites();

    const [{ outcome, problems }] = await adopt();

    expect([outcome, JSON.stringify(problems), writes]).toEqual(['refused', expect.stringContaining(reason), []]);
    expect(await yard.api.allGroups()).toEqual([]);
  });

  test.each([
    ['Karpenter', 'karpenter.sh/nodepool'],
    ['Auto Mode', 'eks:kubernetes-node-pool-name'],
  ])('when it is a node pool of %s', async (tool, Key) => {
    const { yard, adopt, plainAsg, running, region } = await estate();
    await plainAsg('web');
    await yard.advance(60);
    for (const instance of running())
      instance.Tags = [
        { Key, Value: 'general' },
        { Key: 'kubernetes.io/cluster/ml', Value: 'owned' },
      ];
    delete region().autoScalingGroups.web;

    expect(await adopt({ names: ['general'] })).toMatchObject([
      { outcome: 'refused', owner: { tool }, nodes: 2, problems: [{ code: 'OwnedByController' }] },
    ]);
  });

  test('when a given request would change it', async () => {
    const { yard, adopt, plainManaged } = await estate();
    await plainManaged('web');
    await yard.advance(60);
    const [{ request }] = await adopt({ dryRun: true });
    const edits = [
      { metadata: { hopLimit: 3 } },
      { labels: { a: 'b' } },
      { instanceTypes: ['m5.large'] },
      { size: { min: 2, max: 4 } },
      { userData: { before: ['echo'] } },
      { image: { family: 'bottlerocket' } },
      { adopted: undefined },
      { type: 'self-managed' },
    ];

    for (const edit of edits)
      expect(await adopt({ requests: [{ ...request, ...edit }] }), JSON.stringify(edit)).toMatchObject([
        { outcome: 'refused' },
      ]);
    expect(await adopt({ requests: [{ ...request, deletionProtection: true }] })).toMatchObject([
      { outcome: 'accepted' },
    ]);
  });
});

describe('the old owner', () => {
  test('shows in status for as long as its stack holds the group', async () => {
    const { yard, adopt, plainAsg } = await estate();
    await plainAsg('eksctl-ml-nodegroup-ng-1-NodeGroup-X1', {}, { tags: EKSCTL });
    await yard.advance(60);
    const StackName = 'eksctl-ml-nodegroup-ng-1';

    expect(await adopt()).toMatchObject([{ name: 'ng-1', owner: { tool: 'eksctl', name: StackName } }]);
    expect(codes(await yard.live('ng-1'))).toContain('HeldByStack');
    yard.aws.addWorld({ StackResources: [] });
    await yard.advance(15);
    expect(codes(await yard.live('ng-1'))).not.toContain('HeldByStack');
  });

  test.each(['managed', 'self-managed'])(
    'has made a group that a %s one of the same name would be a twin of',
    async (type) => {
      const { yard, plainAsg, plainManaged } = await estate();
      await plainAsg('eksctl-ml-nodegroup-ng-1-NodeGroup-X1', {}, { tags: EKSCTL });
      await plainManaged('ng-2');
      await yard.advance(60);

      for (const name of ['ng-1', 'ng-2']) {
        const problems = [{ code: 'NameTaken', message: expect.stringContaining('nodeyard adopt') }];
        await expect(yard.submit(group({ name, type }))).rejects.toMatchObject({ problems });
      }
    },
  );

  test.each(['API', 'CONFIG_MAP'])(
    "keeps the access of its empty ASG when nodeyard's groups of the same role go (%s)",
    async (authenticationMode) => {
      const world = [QUICK, { Clusters: [{ name: 'ml', accessConfig: { authenticationMode } }] }];
      const { yard, tool, cluster } = await estate(await createYard({ world }));
      const { arn, profile } = await tool.role('shared');
      await yard.apply(group({ name: 'ours', type: 'self-managed', iam: { role: arn } }));
      await yard.apply(group({ iam: { role: arn } }));
      const data = {
        ImageId: tool.images.al2023,
        InstanceType: 'm6i.large',
        IamInstanceProfile: profile,
        SecurityGroupIds: [tool.clusterSecurityGroupId],
        UserData: base64(mime(tool.nodeConfig())),
      };
      await tool.asg('theirs', {
        LaunchTemplate: { LaunchTemplateId: await tool.template('theirs', data) },
        MinSize: 0,
        DesiredCapacity: 0,
      });

      for (const name of ['ours', 'workers']) await yard.delete(name);
      await yard
        .client(AutoScalingClient)
        .send(new SetDesiredCapacityCommand({ AutoScalingGroupName: 'theirs', DesiredCapacity: 1 }));
      await yard.advance(120);

      expect(cluster.readyCount()).toBe(1);
    },
  );
});

describe('adoption is off', () => {
  test('in an account whose member role is installed with its defaults', async () => {
    const yard = await createYard({ memberParameters: {} });

    await expect(yard.api.adoptGroups({ cluster: CLUSTER })).rejects.toMatchObject({
      reason: 'denied',
      message: expect.stringContaining('AllowAdoption=true'),
    });
  });

  test("for a caller without the action, and for a group beyond the caller's grant", async () => {
    const grant = (name, more) => ({
      name,
      principals: [`arn:aws:iam::111122223333:role/${name}`],
      accounts: ['*'],
      actions: ['adopt'],
      powers: ['*'],
      ...more,
    });
    const grants = [
      grant('applies', { actions: ['apply', 'delete'] }),
      grant('small', { maxNodes: 3 }),
      grant('plain', { powers: [] }),
      grant('poor', { maxHourlyCost: 0.1 }),
      grant('elsewhere', { groups: ['batch-*'] }),
      grant('fit'),
    ];
    const { yard, plainManaged } = await estate(await createYard({ world: QUICK, config: { grants, blueprints: [] } }));
    await plainManaged('web');
    await yard.advance(60);
    const as = (name) => yard.as(`arn:aws:sts::111122223333:assumed-role/${name}/session`);
    const adoptAs = (name) => as(name).adoptGroups({ cluster: CLUSTER });

    await expect(adoptAs('applies')).rejects.toMatchObject({ reason: 'denied' });
    expect(await adoptAs('elsewhere')).toEqual([]);
    expect((await adoptAs('small')).flatMap(codes)).toEqual(['SizeNotGranted']);
    expect((await adoptAs('plain')).flatMap(codes)).toContain('PowerNotGranted');
    expect((await adoptAs('poor')).flatMap(codes)).toEqual(['CostNotGranted']);
    expect(await adoptAs('fit')).toMatchObject([{ outcome: 'accepted' }]);
    await expect(as('fit').releaseGroup(yard.idOf('web'))).rejects.toMatchObject({ reason: 'denied' });
  });
});

test('an adoption that AWS stops half way fails, holds other requests back, and ends when it is repeated', async () => {
  const { yard, adopt, plainManaged, runningIds } = await estate();
  await plainManaged('web');
  await yard.advance(60);
  const old = runningIds();
  const { authorize } = yard.aws;
  yard.aws.authorize = (call) =>
    authorize(call.operation === 'CreateOrUpdateTags' ? { ...call, operation: 'DetachInstances' } : call);

  const [{ request }] = await adopt();

  expect(await yard.status('web')).toMatchObject({
    state: 'Degraded',
    cause: { class: 'Denied', code: 'TransferUnfinished' },
  });
  await expect(yard.api.deleteGroup(yard.idOf('web'))).rejects.toMatchObject({
    problems: [{ code: 'TransferUnfinished' }],
  });
  yard.aws.authorize = authorize;
  await adopt();
  expect([(await yard.status('web')).state, actions(await yard.plan(request)), runningIds()]).toEqual([
    'Ready',
    [],
    old,
  ]);
});

test('two groups of one name are both adopted', async () => {
  const { yard, adopt, plainAsg, plainManaged } = await estate();
  await plainAsg('old-asg', {}, { tags: { ...EKSCTL, 'alpha.eksctl.io/nodegroup-name': 'web' } });
  await plainManaged('web');
  await yard.advance(60);

  expect((await adopt()).map(({ name, outcome }) => `${name} ${outcome}`)).toEqual([
    'web accepted',
    expect.stringMatching(/^web-\w{8} accepted$/),
  ]);
  expect((await adopt()).map(({ outcome }) => outcome)).toEqual(['unchanged', 'unchanged']);
});

test('reads from before the adoption cost neither a request its size nor a release its tags', async () => {
  const { yard, adopt, plainAsg, asgs, region } = await estate();
  await plainAsg('web', {}, { DesiredCapacity: 3 });
  await yard.advance(60);
  const untagged = structuredClone(region().autoScalingGroups.web.Tags);
  const [{ request }] = await adopt({ dryRun: true });
  const undecided = { ...request, size: { min: 1, max: 4 } };
  await adopt({ requests: [undecided] });
  let isStale = true;
  yard.aws.intercept(async ({ operation }, proceed) => {
    const answer = await proceed();
    if (
      operation !== 'DescribeAutoScalingGroups' ||
      !isStale ||
      !['validate', 'transfer'].includes(yard.invocation?.functionName)
    )
      return answer;
    isStale = false;
    return { AutoScalingGroups: answer.AutoScalingGroups.map((asg) => ({ ...asg, Tags: untagged })) };
  });

  await yard.apply({ ...undecided, tags: { team: 'a' } });
  expect([isStale, asgs('web')[0].DesiredCapacity]).toEqual([false, 3]);
  isStale = true;
  await yard.follow(yard.api.releaseGroup(yard.idOf('web')));
  expect([isStale, yard.aws.leftovers(yard.idOf('web'))]).toEqual([false, []]);
});

describe('older and rarer groups are adopted with no change, and roll', () => {
  const cluster = (more) => ({ Clusters: [{ name: 'ml', ...more }] });
  const block = { ReservationType: 'capacity-block', StartDate: 'now-1h', EndDate: 'now+3d' };
  const inBlock = {
    InstanceType: GPU,
    InstanceMarketOptions: { MarketType: 'capacity-block' },
    CapacityReservationSpecification: { CapacityReservationTarget: { CapacityReservationId: cr(1) } },
  };
  const CASES = {
    'AL2, two versions behind its cluster': [
      cluster({ version: '1.32' }),
      async ({ yard, plainManaged }) => {
        await plainManaged('web', { UserData: base64(mime(script('echo before'))) }, { amiType: 'AL2_x86_64' });
        yard.aws.addWorld(cluster({ version: '1.34' }));
      },
    ],
    Windows: [{}, ({ plainManaged }) => plainManaged('web', undefined, { amiType: 'WINDOWS_CORE_2022_x86_64' })],
    'in an IPv6 cluster': [
      cluster({ kubernetesNetworkConfig: { ipFamily: 'ipv6' } }),
      async ({ yard, plainManaged }) => {
        await plainManaged('web');
        const PolicyDocument = JSON.stringify({
          Version: '2012-10-17',
          Statement: [{ Effect: 'Allow', Action: 'ec2:AssignIpv6Addresses', Resource: '*' }],
        });
        await yard
          .client(IAMClient)
          .send(new PutRolePolicyCommand({ RoleName: 'web', PolicyName: 'cni', PolicyDocument }));
      },
    ],
    'in a Capacity Block': [
      holding(reservation(1, 2, block)),
      ({ tool, plainManaged }) =>
        plainManaged('web', inBlock, {
          instanceTypes: undefined,
          capacityType: 'CAPACITY_BLOCK',
          amiType: 'AL2023_x86_64_NVIDIA',
          subnets: tool.subnets.slice(0, 1),
        }),
    ],
    'with GPUs, self-managed': [
      {},
      ({ tool, plainAsg }) => plainAsg('web', { ImageId: tool.images.nvidia, InstanceType: GPU }),
    ],
    'with Bottlerocket on GPUs': [
      {},
      ({ plainManaged }) =>
        plainManaged('web', undefined, { instanceTypes: [GPU], amiType: 'BOTTLEROCKET_x86_64_NVIDIA' }),
    ],
  };

  test.each(Object.entries(CASES))('%s', async (_name, [world, make]) => {
    const seen = await estate(await createYard({ world: [QUICK, world] }));
    const { yard, adopt, runningIds } = seen;
    await make(seen);
    await yard.advance(600);
    const old = runningIds();

    const [{ request, problems }] = await adopt();

    expect(problems.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(actions(await yard.plan(request))).toEqual([]);
    expect(await yard.apply(rolled(request), { consent: true })).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
    expect(runningIds().filter((id) => old.includes(id))).toEqual([]);
    expect(actions(await yard.plan(rolled(request)))).toEqual([]);
  });
});
