import { expect, test } from 'vitest';
import { seededDice } from '../capacity/dice.ts';
import { actions } from '../lifecycle/support/look.ts';
import { estate, userDataOf } from './estate.ts';
import { randomGroup } from './random-groups.ts';

const FIRST = Number(process.env.ADOPT_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.ADOPT_RUNS ?? 16) }, (_, index) => FIRST + index);

const TAGGING = /^(autoscaling:CreateOrUpdateTags|ec2:CreateTags|eks:TagResource)$/;

/** What an instance was launched with and how it joined, as EC2 and the cluster have it. */
function launchSettings({ region, cluster }, instance) {
  const { volumes, securityGroups, autoScalingGroups } = region();
  const node = cluster.nodes().find(({ instanceId }) => instanceId === instance.InstanceId);
  const asg = autoScalingGroups[instance.groupName];
  // EKS's own group for remote access, which the sandbox does not make, is nodeyard's after a replacement.
  const groupsOf = ({ Groups }) =>
    Groups.map(({ GroupId }) => securityGroups[GroupId].GroupName)
      .filter((name) => !name.endsWith('-ssh'))
      .sort();
  const disks = instance.BlockDeviceMappings.map(({ DeviceName, Ebs }) => {
    const { Size, VolumeType, Iops, Throughput, Encrypted = false } = volumes[Ebs.VolumeId];
    return [DeviceName, { Size, VolumeType, Iops, Throughput, Encrypted, deleted: Ebs.DeleteOnTermination }];
  });
  const isStable = ([key]) =>
    !/^(aws:|eks:|nodeyard:|k8s\.io\/)|hostname|zone|nodegroup|LaunchTemplate|instance-type/.test(key);
  return {
    image: instance.ImageId,
    role: instance.roleName,
    key: instance.KeyName,
    monitoring: instance.Monitoring.State,
    ebsOptimized: instance.EbsOptimized,
    metadata: { ...instance.MetadataOptions },
    placementGroup: instance.Placement.GroupName,
    isPublic: Boolean(instance.PublicIpAddress),
    interfaces: instance.NetworkInterfaces.map((one) => [
      one.InterfaceType,
      one.Attachment.NetworkCardIndex,
      one.Description,
      groupsOf(one),
    ]),
    disks: Object.fromEntries(disks),
    // EKS's own user data, which the sandbox does not show, turns this on for remote access.
    userData: userDataOf(instance).replace(/^\[settings.host-containers.admin\]\nenabled = true\n$/, ''),
    tags: Object.fromEntries(instance.Tags.map(({ Key, Value }) => [Key, Value]).filter(isStable)),
    labels: Object.fromEntries(Object.entries(node.labels).filter(isStable)),
    taints: node.taints,
    purchase: [
      asg.MixedInstancesPolicy?.InstancesDistribution,
      asg.MixedInstancesPolicy?.LaunchTemplate.Overrides ?? [instance.InstanceType, instance.InstanceLifecycle],
    ],
    subnets: asg.VPCZoneIdentifier.split(',').sort(),
    asg: [
      asg.MinSize,
      asg.DesiredCapacity,
      asg.MaxSize,
      asg.HealthCheckGracePeriod,
      asg.MaxInstanceLifetime,
      asg.SuspendedProcesses.length,
    ],
  };
}

const count = (text, pattern) => text.split(pattern).length - 1;

/** Each changes a request, and says what that does to the launch settings. */
const EDITS = [
  (request, before) => [
    { metadata: { ...request.metadata, hopLimit: 3 } },
    { metadata: { ...before.metadata, HttpPutResponseHopLimit: 3 } },
  ],
  (_request, before) => [
    { detailedMonitoring: before.monitoring === 'disabled' },
    { monitoring: before.monitoring === 'disabled' ? 'enabled' : 'disabled' },
  ],
  (request, before) => {
    const device = request.image.family === 'bottlerocket' ? '/dev/xvdb' : Object.keys(before.disks)[0];
    return [
      { volumes: { root: { ...request.volumes?.root, size: 300 } } },
      { disks: { ...before.disks, [device]: { ...before.disks[device], Size: 300 } } },
    ];
  },
  (request) => [
    {
      userData:
        request.image.family === 'bottlerocket' ? { bottlerocket: { motd: 'an edit' } } : { before: ['echo an edit'] },
    },
    { userData: expect.stringContaining('an edit') },
  ],
];

test.each(SEEDS)(
  'group %i is refused with a reason, or is adopted by tags and loses nothing in a roll',
  async (seed) => {
    const dice = seededDice(Math.imul(seed, 2_654_435_761) >>> 0);
    const seen = await estate();
    const { yard, tool, adopt, instances, runningIds, recordWrites, cluster } = seen;
    const shape = await randomGroup(dice, tool);
    await yard.advance(300);
    const old = runningIds();
    const before = launchSettings(
      seen,
      seen.running().find(({ groupName }) => /^(eks-)?old/.test(groupName)),
    );
    const writes = recordWrites();

    const [{ outcome, request, problems }] = await adopt({ names: ['old'] });

    const inAws = () => writes.filter((write) => !/^(dynamodb|states|events):/.test(write));
    if (outcome === 'refused') {
      expect([shape, problems[0].message]).toEqual([
        'self-managed, template-per-type',
        expect.stringContaining('a launch template for each instance type'),
      ]);
      return expect(inAws()).toEqual([]);
    }
    expect(inAws().filter((write) => !TAGGING.test(write))).toEqual([]);
    expect(await yard.status('old'), shape).toMatchObject({ state: 'Ready', nodes: { ready: 2, desired: 2 } });
    const plan = await yard.plan(request);
    expect(
      [
        plan.changes.filter(({ action }) => action !== 'none'),
        plan.problems.filter(({ severity }) => severity === 'error'),
      ],
      shape,
    ).toEqual([[], []]);
    expect((await yard.submit(request)).outcome).toBe('unchanged');
    expect(runningIds()).toEqual(old);

    for (const { InstanceId: on } of instances('old')) cluster.addPod({ name: `pod-${on}`, on });
    const [edit, effect] = dice.pick(EDITS)(request, before);
    const edited = { ...request, ...edit };
    expect(await yard.apply(edited, { consent: true }), shape).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });

    await yard.advance(120);
    expect(instances('old')).toHaveLength(2);
    for (const instance of instances('old')) {
      const after = launchSettings(seen, instance);
      expect(old).not.toContain(instance.InstanceId);
      expect(after, shape).toEqual({ ...before, ...effect });
      for (const mark of ['echo before', 'echo after', '/etc/eks/bootstrap.sh', 'max-pods']) {
        expect(count(after.userData, mark), mark).toBe(count(before.userData, mark));
      }
    }
    expect([actions(await yard.plan(edited)), cluster.killed()]).toEqual([[], []]);
  },
);
