import { gzipSync } from 'node:zlib';
import { base64, mime, script } from './other-tool.ts';

const tagged = (tags) =>
  ['instance', 'volume'].map((ResourceType) => ({
    ResourceType,
    Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
  }));

/** What any template may hold beside its image and its user data. */
async function machine(dice, tool, { isEfa, rootDevice }) {
  const maybe = (probability, value) => (dice.chance(probability) ? value : undefined);
  const groups = [tool.clusterSecurityGroupId, ...(dice.chance(0.5) ? [await tool.securityGroup('extra')] : [])];
  const efaCard = (card) => ({
    NetworkCardIndex: card,
    DeviceIndex: card,
    InterfaceType: card ? 'efa-only' : 'efa',
    Groups: groups,
    AssociatePublicIpAddress: false,
    DeleteOnTermination: true,
    Description: `EFA ${card}`,
  });
  const network = isEfa
    ? { NetworkInterfaces: [0, 1].map(efaCard), Placement: { GroupName: await tool.placementGroup('close') } }
    : dice.pick([
        { SecurityGroupIds: groups },
        { NetworkInterfaces: [{ DeviceIndex: 0, Groups: groups, AssociatePublicIpAddress: maybe(0.5, false) }] },
      ]);
  const root = {
    DeviceName: rootDevice,
    Ebs: {
      VolumeSize: maybe(0.8, 64),
      ...dice.pick([{}, { VolumeType: 'gp2' }, { VolumeType: 'gp3', Iops: 4000, Throughput: 200 }]),
      Encrypted: dice.pick([true, false, undefined]),
      DeleteOnTermination: true,
    },
  };
  const disks = [
    maybe(0.6, root),
    maybe(0.3, { DeviceName: '/dev/sdk', Ebs: { VolumeSize: 200, VolumeType: 'st1', DeleteOnTermination: true } }),
  ].filter(Boolean);
  return {
    ...network,
    BlockDeviceMappings: disks.length > 0 ? disks : undefined,
    MetadataOptions: dice.pick([
      undefined,
      { HttpTokens: 'optional' },
      { HttpEndpoint: 'enabled', HttpTokens: 'required', HttpPutResponseHopLimit: 2 },
    ]),
    KeyName: maybe(0.3, 'operators'),
    Monitoring: maybe(0.3, { Enabled: true }),
    EbsOptimized: maybe(0.3, true),
    TagSpecifications: maybe(0.6, tagged({ Name: 'old-node', team: 'a' })),
  };
}

/** An image with user data that joins it, as one tool or another writes that. */
function bootsItself(dice, tool) {
  const registration = '--node-labels=team=a --register-with-taints=dedicated=a:NoSchedule';
  const call = tool.bootstrapCall(`--kubelet-extra-args '${registration}'`);
  const al2023 = mime(script('echo before'), tool.nodeConfig(registration.split(' ')));
  return dice.pick([
    { ImageId: tool.images.al2023, UserData: base64(al2023), rootDevice: '/dev/xvda' },
    { ImageId: tool.images.al2023, UserData: gzipSync(al2023).toString('base64'), rootDevice: '/dev/xvda' },
    {
      ImageId: tool.images.ubuntu,
      UserData: base64(`#!/bin/bash\necho before\n${call}\necho after\n`),
      rootDevice: '/dev/sda1',
    },
    {
      ImageId: tool.images.ubuntu,
      UserData: base64(mime(script('echo before'), script(call), script('echo after'))),
      rootDevice: '/dev/sda1',
    },
    {
      ImageId: tool.images.bottlerocket,
      UserData: base64(`${tool.bottlerocketJoin}[settings.kubernetes.node-labels]\nteam = "a"\n`),
      rootDevice: '/dev/xvdb',
    },
  ]);
}

async function managedGroup(dice, tool) {
  const maybe = (probability, value) => (dice.chance(probability) ? value : undefined);
  const shape = dice.pick(['none', 'own', 'own', 'custom', 'shared']);
  const isEfa = shape !== 'none' && dice.chance(0.25);
  const isBottlerocket = dice.chance(0.3);
  const stock = isBottlerocket
    ? { UserData: maybe(0.6, base64('[settings.kubernetes]\nmax-pods = 50\n')), rootDevice: '/dev/xvdb' }
    : { UserData: maybe(0.6, base64(mime(script('echo before')))), rootDevice: '/dev/xvda' };
  const { rootDevice, ...boot } = shape === 'custom' ? bootsItself(dice, tool) : stock;
  const types = isEfa ? ['c6in.32xlarge'] : dice.pick([['m6i.large'], ['m6i.large', 'm5.large']]);
  const InstanceType = shape !== 'none' && types.length === 1 ? maybe(0.4, types[0]) : undefined;
  const id =
    shape !== 'none' &&
    (await tool.template('old', { ...(await machine(dice, tool, { isEfa, rootDevice })), ...boot, InstanceType }));
  const settings = {
    instanceTypes: InstanceType ? undefined : types,
    subnets: isEfa ? tool.subnets.slice(0, 1) : tool.subnets.toReversed(),
    amiType: shape === 'custom' ? undefined : isBottlerocket ? 'BOTTLEROCKET_x86_64' : 'AL2023_x86_64_STANDARD',
    capacityType: isEfa ? undefined : maybe(0.3, 'SPOT'),
    ...(id
      ? { launchTemplate: { id, version: '1' } }
      : { diskSize: maybe(0.7, 50), remoteAccess: maybe(0.4, { ec2SshKey: 'operators' }) }),
    labels: maybe(0.6, { team: 'a' }),
    taints: maybe(0.4, [{ key: 'dedicated', value: 'a', effect: 'NO_SCHEDULE' }]),
    tags: maybe(0.7, { team: 'a', Name: dice.pick(['old-node', 'old']), 'cost-centre': '7' }),
    updateConfig: dice.pick([
      undefined,
      { maxUnavailablePercentage: 33 },
      { maxUnavailable: 2, updateStrategy: 'MINIMAL' },
    ]),
    nodeRepairConfig: maybe(0.3, { enabled: true }),
  };
  const { arn } = await tool.role('old');
  await tool.managed('old', arn, settings);
  if (shape === 'shared') await tool.managed('sibling', arn, settings);
  return `managed, ${shape}`;
}

async function autoScalingGroup(dice, tool) {
  const maybe = (probability, value) => (dice.chance(probability) ? value : undefined);
  const purchase = dice.pick(['plain', 'plain', 'spot', 'mixed', 'weighted', 'template-spot', 'template-per-type']);
  const isEfa = purchase === 'plain' && dice.chance(0.4);
  const { rootDevice, ...boot } = bootsItself(dice, tool);
  const { profile } = await tool.role('old', { isAdmitted: true });
  const data = {
    ...(await machine(dice, tool, { isEfa, rootDevice })),
    ...boot,
    IamInstanceProfile: dice.pick([profile, { Name: 'old' }]),
    InstanceType: isEfa ? 'c6in.32xlarge' : 'm6i.large',
    InstanceMarketOptions: purchase === 'template-spot' ? { MarketType: 'spot' } : undefined,
  };
  const LaunchTemplateId = await tool.template('old', data);
  const Version = dice.pick(['1', '$Latest', '$Default']);
  const template = { LaunchTemplateId, Version };
  const mixed = (Overrides, InstancesDistribution) => ({
    MixedInstancesPolicy: {
      LaunchTemplate: { LaunchTemplateSpecification: template, Overrides },
      InstancesDistribution,
    },
  });
  const types = [{ InstanceType: 'm6i.large' }, { InstanceType: 'm5.large' }];
  const sources = {
    spot: mixed(types, {
      OnDemandPercentageAboveBaseCapacity: 0,
      SpotAllocationStrategy: dice.pick(['lowest-price', 'capacity-optimized', 'price-capacity-optimized']),
    }),
    mixed: mixed(types.slice(dice.below(2)), {
      OnDemandBaseCapacity: dice.below(2),
      OnDemandPercentageAboveBaseCapacity: dice.pick([50, 100]),
    }),
    weighted: mixed(types.map((type) => ({ ...type, WeightedCapacity: '1' }))),
    'template-per-type': mixed([{ ...types[0], LaunchTemplateSpecification: template }]),
  };
  const autoscaler = {
    'k8s.io/cluster-autoscaler/enabled': 'true',
    'k8s.io/cluster-autoscaler/ml': 'owned',
    'k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage': '15Gi',
  };
  await tool.asg('old', {
    ...(sources[purchase] ?? { LaunchTemplate: template }),
    VPCZoneIdentifier: (isEfa ? tool.subnets.slice(0, 1) : tool.subnets).join(),
    tags: { ...maybe(0.5, autoscaler), ...maybe(0.5, { Name: 'old-asg', owner: 'platform' }) },
    suspends: dice.chance(0.5),
    HealthCheckGracePeriod: maybe(0.3, 120),
    MaxInstanceLifetime: maybe(0.2, 30 * 86_400),
    hook: maybe(0.3, {
      LifecycleHookName: 'drain',
      LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
      HeartbeatTimeout: 60,
      DefaultResult: 'CONTINUE',
    }),
  });
  return `self-managed, ${purchase}`;
}

/** Makes a group named `old`, of any shape, and says which. */
export const randomGroup = (dice, tool) => (dice.chance(0.5) ? managedGroup : autoScalingGroup)(dice, tool);
