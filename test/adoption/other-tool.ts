import type { CreateAutoScalingGroupType, PutLifecycleHookType } from '@aws-sdk/client-auto-scaling';
import {
  AutoScalingClient,
  CreateAutoScalingGroupCommand,
  PutLifecycleHookCommand,
  SuspendProcessesCommand,
} from '@aws-sdk/client-auto-scaling';
import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  CreatePlacementGroupCommand,
  CreateSecurityGroupCommand,
  DescribeSubnetsCommand,
  EC2Client,
} from '@aws-sdk/client-ec2';
import {
  CreateAccessEntryCommand,
  CreateNodegroupCommand,
  DescribeClusterCommand,
  EKSClient,
} from '@aws-sdk/client-eks';
import {
  AddRoleToInstanceProfileCommand,
  AttachRolePolicyCommand,
  CreateInstanceProfileCommand,
  CreateRoleCommand,
  IAMClient,
} from '@aws-sdk/client-iam';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';

const POLICIES = ['AmazonEKSWorkerNodePolicy', 'AmazonEC2ContainerRegistryPullOnly', 'AmazonEKS_CNI_Policy'];
const TRUST = { Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'ec2.amazonaws.com' } };

export const base64 = (text: string) => Buffer.from(text).toString('base64');

export const mime = (...parts: string[][]) =>
  [
    'MIME-Version: 1.0',
    'Content-Type: multipart/mixed; boundary="//"',
    '',
    ...parts.flatMap(([type, body]) => ['--//', `Content-Type: ${type}`, '', body]),
    '--//--',
    '',
  ].join('\n');

export const script = (body: string) => ['text/x-shellscript', `#!/bin/bash\n${body}`];

type AsgSettings = Partial<CreateAutoScalingGroupType> & {
  tags?: Record<string, string>;
  suspends?: boolean;
  hook?: Omit<PutLifecycleHookType, 'AutoScalingGroupName'>;
};

/** Makes node groups as another tool would, straight through AWS's API. `client` gives the SDK's clients. */
export async function otherTool(
  client: <Client>(Class: new (config: never) => Client) => Client,
  pause: (seconds: number) => Promise<unknown>,
) {
  const [ec2, eks, iam, autoScaling] = [
    client(EC2Client),
    client(EKSClient),
    client(IAMClient),
    client(AutoScalingClient),
  ];
  const { cluster = {} } = await eks.send(new DescribeClusterCommand({ name: 'ml' }));
  const { vpcId = '', clusterSecurityGroupId } = cluster.resourcesVpcConfig ?? {};
  const { Subnets = [] } = await ec2.send(
    new DescribeSubnetsCommand({ Filters: [{ Name: 'vpc-id', Values: [vpcId] }] }),
  );
  const subnets = Subnets.filter((subnet) => !subnet.MapPublicIpOnLaunch)
    .sort((a, b) => `${a.AvailabilityZone}`.localeCompare(`${b.AvailabilityZone}`))
    .slice(0, 2)
    .map(({ SubnetId = '' }) => SubnetId);
  const parameter = async (Name: string) =>
    (await client(SSMClient).send(new GetParameterCommand({ Name }))).Parameter?.Value;
  const [endpoint, certificate] = [cluster.endpoint, cluster.certificateAuthority?.data];

  async function role(RoleName: string, { isAdmitted = false } = {}) {
    const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement: [TRUST] });
    const { Role } = await iam.send(new CreateRoleCommand({ RoleName, AssumeRolePolicyDocument }));
    for (const name of POLICIES)
      await iam.send(new AttachRolePolicyCommand({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${name}` }));
    const { InstanceProfile } = await iam.send(new CreateInstanceProfileCommand({ InstanceProfileName: RoleName }));
    await iam.send(new AddRoleToInstanceProfileCommand({ InstanceProfileName: RoleName, RoleName }));
    await pause(20);
    if (isAdmitted)
      await eks.send(new CreateAccessEntryCommand({ clusterName: 'ml', principalArn: Role?.Arn, type: 'EC2_LINUX' }));
    return { arn: Role?.Arn, profile: { Arn: InstanceProfile?.Arn } };
  }

  const nodeConfig = (flags: string[] = []) => [
    'application/node.eks.aws',
    JSON.stringify({
      apiVersion: 'node.eks.aws/v1alpha1',
      kind: 'NodeConfig',
      spec: {
        cluster: {
          name: 'ml',
          apiServerEndpoint: endpoint,
          certificateAuthority: certificate,
          cidr: cluster.kubernetesNetworkConfig?.serviceIpv4Cidr,
        },
        kubelet: { flags },
      },
    }),
  ];

  const stock = `/aws/service/eks/optimized-ami/${cluster.version}/amazon-linux-2023/x86_64`;
  return {
    subnets,
    clusterSecurityGroupId,
    role,
    nodeConfig,
    bootstrapCall: (more = '') =>
      `/etc/eks/bootstrap.sh ml --b64-cluster-ca ${certificate} --apiserver-endpoint ${endpoint} ${more}`,
    bottlerocketJoin: `[settings.kubernetes]\ncluster-name = "ml"\napi-server = "${endpoint}"\ncluster-certificate = "${certificate}"\n`,
    images: {
      al2023: await parameter(`${stock}/standard/recommended/image_id`),
      nvidia: await parameter(`${stock}/nvidia/recommended/image_id`),
      bottlerocket: await parameter(`/aws/service/bottlerocket/aws-k8s-${cluster.version}/x86_64/latest/image_id`),
      ubuntu: await parameter(
        `/aws/service/canonical/ubuntu/eks/24.04/${cluster.version}/stable/current/amd64/hvm/ebs-gp3/ami-id`,
      ),
    },
    securityGroup: async (GroupName: string) =>
      (await ec2.send(new CreateSecurityGroupCommand({ GroupName, Description: GroupName, VpcId: vpcId }))).GroupId,
    placementGroup: (GroupName: string) =>
      ec2.send(new CreatePlacementGroupCommand({ GroupName, Strategy: 'cluster' })).then(() => GroupName),
    async template(LaunchTemplateName: string, LaunchTemplateData: object) {
      const { LaunchTemplate } = await ec2.send(
        new CreateLaunchTemplateCommand({ LaunchTemplateName, LaunchTemplateData }),
      );
      await pause(5);
      return LaunchTemplate?.LaunchTemplateId;
    },
    version: (LaunchTemplateId: string, LaunchTemplateData: object) =>
      ec2.send(
        new CreateLaunchTemplateVersionCommand({ LaunchTemplateId, SourceVersion: '$Latest', LaunchTemplateData }),
      ),
    managed: (nodegroupName: string, nodeRole: string | undefined, more = {}) =>
      eks.send(
        new CreateNodegroupCommand({
          clusterName: 'ml',
          nodegroupName,
          nodeRole,
          subnets,
          instanceTypes: ['m6i.large'],
          scalingConfig: { minSize: 1, desiredSize: 2, maxSize: 4 },
          ...more,
        }),
      ),
    async asg(AutoScalingGroupName: string, { tags = {}, suspends = true, hook, ...more }: AsgSettings) {
      const Tags = Object.entries({ 'kubernetes.io/cluster/ml': 'owned', ...tags }).map(([Key, Value]) => ({
        Key,
        Value,
        PropagateAtLaunch: !Key.startsWith('k8s.io/'),
      }));
      await autoScaling.send(
        new CreateAutoScalingGroupCommand({
          AutoScalingGroupName,
          MinSize: 1,
          DesiredCapacity: 2,
          MaxSize: 4,
          VPCZoneIdentifier: subnets.join(),
          Tags,
          ...more,
        }),
      );
      if (hook) await autoScaling.send(new PutLifecycleHookCommand({ AutoScalingGroupName, ...hook }));
      if (suspends)
        await autoScaling.send(
          new SuspendProcessesCommand({ AutoScalingGroupName, ScalingProcesses: ['AZRebalance'] }),
        );
    },
  };
}

/** The two commonest shapes. */
export function plainGroups(tool: Awaited<ReturnType<typeof otherTool>>) {
  /** An ASG on AL2023 with its own role and template, which `data` adds to. */
  async function plainAsg(name: string, data = {}, settings = {}) {
    const { profile } = await tool.role(name, { isAdmitted: true });
    const UserData = base64(mime(tool.nodeConfig(['--node-labels=team=a'])));
    const LaunchTemplateId = await tool.template(name, {
      ImageId: tool.images.al2023,
      InstanceType: 'm6i.large',
      IamInstanceProfile: profile,
      SecurityGroupIds: [tool.clusterSecurityGroupId],
      UserData,
      ...data,
    });
    await tool.asg(name, { LaunchTemplate: { LaunchTemplateId, Version: '$Latest' }, ...settings });
    return LaunchTemplateId;
  }

  async function plainManaged(name: string, data: object | false = { Monitoring: { Enabled: true } }, settings = {}) {
    const id = data && (await tool.template(name, data));
    await tool.managed(name, (await tool.role(name)).arn, {
      launchTemplate: id ? { id, version: '1' } : undefined,
      ...settings,
    });
    return id;
  }

  return { plainAsg, plainManaged };
}
