import {
  CreateNatGatewayCommand,
  CreateRouteCommand,
  CreateSecurityGroupCommand,
  CreateSubnetCommand,
  CreateVpcCommand,
  DescribeImagesCommand,
  DescribeRouteTablesCommand,
  EC2Client,
} from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { type Aws, connect } from '../../shared/aws/clients.ts';
import { discover } from '../../shared/aws/discover/discover.ts';
import type { Host } from '../../shared/aws/host.ts';
import { idOf } from '../../shared/plan/names.ts';
import { plan } from '../../shared/plan/plan.ts';
import type { Plan } from '../../shared/plan/types.ts';
import type { Scope } from '../../shared/resources/scope.ts';
import { parseRequest } from '../../shared/spec/request/parse.ts';
import { group } from '../support/group.ts';
import { peer } from './programs.ts';
import { startServer } from './served-process.ts';

const PLACE = { account: '123456789012', region: 'us-east-1' };
const INSTALLATION = 'moto';

async function createCluster(aws: Aws, url: string): Promise<void> {
  const ec2 = aws.client(EC2Client);
  const VpcId = (await ec2.send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }))).Vpc?.VpcId;
  const subnetIds: string[] = [];
  for (const [index, letter] of ['a', 'b'].entries()) {
    const input = { VpcId, CidrBlock: `10.0.${index * 16}.0/20`, AvailabilityZone: `us-east-1${letter}` };
    subnetIds.push((await ec2.send(new CreateSubnetCommand(input))).Subnet?.SubnetId ?? '');
  }
  const { NatGateway } = await ec2.send(new CreateNatGatewayCommand({ SubnetId: subnetIds[0] }));
  const Filters = [{ Name: 'vpc-id', Values: [VpcId ?? ''] }];
  const RouteTableId = (await ec2.send(new DescribeRouteTablesCommand({ Filters }))).RouteTables?.[0]?.RouteTableId;
  const route = { RouteTableId, DestinationCidrBlock: '0.0.0.0/0', NatGatewayId: NatGateway?.NatGatewayId };
  await ec2.send(new CreateRouteCommand(route));
  const { GroupId } = await ec2.send(new CreateSecurityGroupCommand({ VpcId, GroupName: 'ml', Description: 'ml' }));

  const cluster = {
    name: 'ml',
    version: '1.34',
    roleArn: `arn:aws:iam::${PLACE.account}:role/cluster`,
    resourcesVpcConfig: { subnetIds, vpcId: VpcId, clusterSecurityGroupId: GroupId },
    kubernetesNetworkConfig: { serviceIpv4Cidr: '172.20.0.0/16' },
  };
  // Moto describes a cluster's network just as it was given, and the SDK does not send the fields that EKS fills in.
  const headers = { authorization: `AWS4-HMAC-SHA256 Credential=test/20270101/${PLACE.region}/eks/aws4_request` };
  const { ok } = await fetch(`${url}/clusters`, { method: 'POST', headers, body: JSON.stringify(cluster) });
  expect(ok).toBe(true);
}

/** Moto lacks this call, which every plan makes. The answer is that of an account which has chosen no key. */
function answerDefaultKey(aws: Aws): void {
  const answer = { output: { KmsKeyId: 'alias/aws/ebs', $metadata: {} }, response: {} };
  aws.client(EC2Client).middlewareStack.add(
    (next, { commandName }) =>
      async (call) =>
        commandName === 'GetEbsDefaultKmsKeyIdCommand' ? answer : next(call),
    { step: 'initialize' },
  );
}

async function anyLinuxImage(aws: Aws): Promise<string | undefined> {
  const { Images = [] } = await aws.client(EC2Client).send(new DescribeImagesCommand({ Owners: ['amazon'] }));
  return Images.find(({ Name, Architecture }) => Name?.startsWith('al2023') && Architecture === 'x86_64')?.ImageId;
}

/** A moto server on loopback that holds one cluster, and the product's own planner pointed at it. */
export async function openMoto() {
  const words = ['--host', '127.0.0.1', '--port', '0'];
  const { url, stop } = await startServer(peer('moto_server'), words, { MOTO_IAM_LOAD_MANAGED_POLICIES: 'true' });
  const host = { settings: { ...PLACE, installation: INSTALLATION, partition: 'aws' }, members: { endpoint: url } };
  const aws = connect(host as Host, PLACE, 'write');
  answerDefaultKey(aws);
  await createCluster(aws, url);
  // Moto has none of the parameters that name EKS's images.
  const image = { id: await anyLinuxImage(aws), family: 'al2023' };

  async function planFor(fields: object, withdrawn: string[] = []): Promise<{ plan: Plan; scope: Scope }> {
    const { spec, problems } = parseRequest(group({ image, ...fields }), PLACE.account);
    if (!spec) return expect.fail(JSON.stringify(problems));
    const context = { ...host.settings, pins: {}, held: [], running: [], fallbackStep: 0, now: Date.now() };
    const planned = plan(spec, await discover(aws, spec, context), context);
    if (!planned.plan) return expect.fail(JSON.stringify(planned.problems));
    const owner = { installation: INSTALLATION, groupId: idOf(spec) };
    const scope = {
      aws,
      owner,
      cluster: planned.plan.cluster,
      seed: JSON.stringify(fields),
      withdrawn: new Set(withdrawn),
    };
    return { plan: planned.plan, scope };
  }

  return { planFor, stop };
}

export type Moto = Awaited<ReturnType<typeof openMoto>>;
