import {
  AttachLoadBalancersCommand,
  AttachLoadBalancerTargetGroupsCommand,
  AutoScalingClient,
  CreateOrUpdateTagsCommand,
} from '@aws-sdk/client-auto-scaling';
import { EC2Client, ModifyLaunchTemplateCommand } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { handoverFrom } from '../../cli/adopt/terraform-blocks.ts';
import { actions, TYPES, tagsOf, unitChange } from '../lifecycle/support/look.ts';
import { group } from '../support/yard.ts';
import { estate } from './estate.ts';

const codes = ({ problems }) => problems.map(({ code }) => code);
const rolled = (request, hopLimit = 3) => ({ ...request, metadata: { hopLimit } });
const templateIdOf = (asg) =>
  (asg.LaunchTemplate ?? asg.MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification).LaunchTemplateId;
const EMPTY = { MinSize: 0, DesiredCapacity: 0 };

describe("a template of nodeyard's that another ASG uses", () => {
  test.each(['adopted', 'made'])('is neither written to nor deleted when the %s group comes back', async (origin) => {
    const { yard, tool, adopt, plainAsg, asgs, region } = await estate();
    if (origin === 'adopted') await plainAsg('web');
    await yard.advance(60);
    const [found] = await adopt();
    await yard.apply(rolled(found?.request ?? group({ name: 'web', type: 'self-managed' })));
    const id = templateIdOf(asgs('web')[0]);
    await yard.follow(yard.api.releaseGroup(yard.idOf('web')));
    await tool.version(id, { Monitoring: { Enabled: true } });
    await tool.asg('ml-web-copy', {
      ...EMPTY,
      MixedInstancesPolicy: {
        LaunchTemplate: {
          LaunchTemplateSpecification: { LaunchTemplateId: id, Version: '$Latest' },
          Overrides: [{ InstanceType: 'm6i.large' }],
        },
      },
    });
    await yard.advance(60);
    const template = structuredClone(region().launchTemplates[id]);

    const [{ request, units, problems, outcome }] = await adopt({ names: ['web'] });
    expect([outcome, units.length], JSON.stringify(problems)).toEqual(['accepted', 1]);
    expect(actions(await yard.plan(request))).toEqual([]);
    expect((await yard.apply(rolled(request, 4))).state).toBe('Ready');
    expect((await yard.delete('web')).state).toBe('Deleted');

    expect([region().launchTemplates[id], Object.keys(region().autoScalingGroups)]).toEqual([
      template,
      ['ml-web-copy'],
    ]);
  });

  test('keeps that ASG from being adopted, and outlives its group', async () => {
    const { yard, tool, adopt, asgs, region } = await estate();
    await yard.apply(group({ type: 'self-managed' }));
    const id = templateIdOf(asgs()[0]);
    await tool.asg('copy', { ...EMPTY, LaunchTemplate: { LaunchTemplateId: id, Version: '$Latest' } });

    expect(await adopt({ names: ['copy'] })).toMatchObject([
      {
        outcome: 'refused',
        problems: [{ message: expect.stringMatching(/another nodeyard group.*Move copy to a copy/) }],
      },
    ]);
    expect((await yard.delete('workers')).state).toBe('Deleted');
    expect(tagsOf(region().launchTemplates[id])).not.toHaveProperty(['nodeyard:group']);
  });
});

describe('a successor', () => {
  const TARGETS = 'arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef';

  async function decorate(yard, { AutoScalingGroupName }, tags = { costcentre: '42' }) {
    const client = yard.client(AutoScalingClient);
    await client.send(new AttachLoadBalancerTargetGroupsCommand({ AutoScalingGroupName, TargetGroupARNs: [TARGETS] }));
    await client.send(new AttachLoadBalancersCommand({ AutoScalingGroupName, LoadBalancerNames: ['classic'] }));
    const resource = { ResourceId: AutoScalingGroupName, ResourceType: 'auto-scaling-group', PropagateAtLaunch: true };
    for (const [Key, Value] of Object.entries(tags))
      await client.send(new CreateOrUpdateTagsCommand({ Tags: [{ ...resource, Key, Value }] }));
  }

  function expectInherited({ asgs, instances }, old) {
    expect(asgs()).toMatchObject([{ TargetGroupARNs: [TARGETS], LoadBalancerNames: ['classic'] }]);
    expect(asgs()[0].AutoScalingGroupName).not.toBe(old.AutoScalingGroupName);
    expect([...asgs(), ...instances()].map((one) => tagsOf(one).costcentre)).toEqual(['42', '42', '42']);
  }

  test("of an adopted managed group has its ASG's load balancers and tags, and the plan names the rest", async () => {
    const seen = await estate();
    const { yard, adopt, plainManaged, asgs } = seen;
    await plainManaged('workers', false);
    await yard.advance(60);
    const [{ request }] = await adopt();
    const [old] = asgs();
    await decorate(yard, old);

    expect(codes(await yard.plan(rolled(request)))).toContain('AttachmentsNotCopied');
    await yard.apply(rolled(request), { consent: true });

    expectInherited(seen, old);
  });

  test.each(TYPES.flatMap((from) => TYPES.map((to) => [from, to])))(
    'of a %s group that nodeyard made has them as a %s one, but no tag that the request has dropped',
    async (from, to) => {
      const seen = await estate();
      const { yard, asgs } = seen;
      await yard.apply(group({ type: from, zones: ['us-east-1a'], tags: { team: 'a' } }));
      const [old] = asgs();
      await decorate(yard, old);
      const moved = group({ type: to, zones: ['us-east-1b'] });

      await yard.apply(moved, { consent: true });

      expectInherited(seen, old);
      expect([tagsOf(asgs()[0]).team, actions(await yard.plan(moved))]).toEqual([undefined, []]);
    },
  );

  test.each(TYPES)('of a %s group goes without the tags that do not fit, with a warning', async (type) => {
    const { yard, asgs } = await estate();
    const many = (prefix, length) => Object.fromEntries(Array.from({ length }, (_, at) => [`${prefix}${at}`, 'x']));
    await yard.apply(group({ type, zones: ['us-east-1a'] }));
    await decorate(yard, asgs()[0], many('theirs', 30));
    const moved = group({ type, zones: ['us-east-1b'], tags: many('ours', 20) });

    expect(codes(await yard.plan(moved))).toContain('TagsNotCopied');
    expect((await yard.apply(moved, { consent: true })).state).toBe('Ready');
  });

  test.each([
    ['EKS cannot roll it', rolled],
    ['its shape changes', (request) => ({ ...request, instanceTypes: ['m5.large'] })],
  ])("takes the next name that is nobody's when %s", async (_why, edit) => {
    const { yard, adopt, plainManaged, nodegroups } = await estate();
    for (const name of ['web', 'web-r2']) await plainManaged(name, false);
    await yard.advance(60);
    const [{ request }] = await adopt({ names: ['web'] });

    expect((await yard.apply(edit(request), { consent: true })).state).toBe('Ready');

    expect(nodegroups().map(({ nodegroupName }) => nodegroupName)).toEqual(['web-r2', 'web-r3']);
    expect(actions(await yard.plan(edit(request)))).toEqual([]);
  });
});

describe.each(['$Latest', '$Default'])('an ASG on %s whose template gets a version', (Version) => {
  async function drifted() {
    const seen = await estate();
    const { yard, tool, adopt, plainAsg } = seen;
    const id = await plainAsg('web', {}, { LaunchTemplate: { LaunchTemplateName: 'web', Version } });
    await yard.advance(60);
    const [{ request }] = await adopt();
    expect(actions(await yard.plan(request))).toEqual([]);
    await tool.version(id, { Monitoring: { Enabled: true } });
    await yard.client(EC2Client).send(new ModifyLaunchTemplateCommand({ LaunchTemplateId: id, DefaultVersion: '2' }));
    await yard.advance(5);
    const versions = () => seen.instances('web').map((one) => tagsOf(one)['aws:ec2launchtemplate:version']);
    return { ...seen, request, versions };
  }

  test('shows the drift, and is pinned before a scale launches', async () => {
    const { yard, request, versions, runningIds } = await drifted();
    const old = runningIds();

    expect(unitChange(await yard.plan(request))).toMatchObject({
      impact: 'in-place',
      fields: [{ path: 'LaunchTemplate.Version', live: '2', wanted: '1' }],
    });
    await yard.scale('web', 3);

    expect([versions(), runningIds()]).toEqual([['1', '1', '1'], expect.arrayContaining(old)]);
  });

  test('is pinned by an unchanged request, which rolls none of the nodes that came from that version', async () => {
    const { yard, request, versions, autoscale } = await drifted();
    await autoscale(3, 'web');
    await yard.advance(60);

    expect(unitChange(await yard.plan(request))).toMatchObject({ impact: 'in-place' });
    await yard.apply(request);
    await autoscale(4, 'web');

    await yard.advance(60);
    expect([versions(), actions(await yard.plan(request))]).toEqual([['1', '1', '2', '1'], []]);
  });
});

test("Terraform's tag on a managed group's ASG is released with the group", async () => {
  const { yard, adopt, plainManaged, asgs } = await estate();
  await plainManaged('web');
  await yard.advance(60);
  const groups = await adopt();
  const state = Object.entries({
    aws_eks_node_group: { cluster_name: 'ml', node_group_name: 'web' },
    aws_autoscaling_group_tag: { autoscaling_group_name: asgs('web')[0].AutoScalingGroupName },
  }).map(([type, values]) => ({ module: '', address: `${type}.web`, type, values }));

  const { addresses } = handoverFrom(state, groups, { cluster: 'ml', region: 'us-east-1', account: '111122223333' });

  expect(addresses).toEqual(['aws_eks_node_group.web', 'aws_autoscaling_group_tag.web']);
});

test('a managed group and an ASG of the very same name are both adopted', async () => {
  const { yard, tool, adopt, plainAsg } = await estate();
  await plainAsg('web');
  await tool.managed('web', (await tool.role('managed')).arn);
  await yard.advance(60);

  expect(await adopt({ names: ['web'] })).toMatchObject([
    { name: 'web', outcome: 'accepted', units: [{ type: 'managed' }] },
    { name: expect.stringMatching(/^web-\w{8}$/), outcome: 'accepted', units: [{ type: 'self-managed' }] },
  ]);
});
