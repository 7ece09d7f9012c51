import { EC2Client, paginateDescribeRouteTables, paginateDescribeVpcEndpoints } from '@aws-sdk/client-ec2';
import { collect } from '../../aws/pages.ts';
import { wayOut } from '../../plan/network/routes.ts';
import type { Check } from './finding.ts';

/** With these and a private cluster endpoint, a node needs no route to the internet. */
const NEEDED_ENDPOINTS = ['ec2', 'ecr.api', 'ecr.dkr', 's3'];

/** Never certain, because a proxy or endpoints in another VPC may serve instead. */
export const checkRoute: Check = async ({ aws, instance, eksCluster }) => {
  const { SubnetId, VpcId = '', PublicIpAddress } = instance;
  const ec2 = { client: aws.client(EC2Client) };
  const inVpc = () => ({ Filters: [{ Name: 'vpc-id', Values: [VpcId] }] });
  const tables = await collect(paginateDescribeRouteTables(ec2, inVpc()), (page) => page.RouteTables);
  const way = wayOut({ SubnetId }, tables);
  if (way === 'routed' || way === 'unknown' || (way === 'gateway' && PublicIpAddress)) return undefined;

  const endpoints = await collect(paginateDescribeVpcEndpoints(ec2, inVpc()), (page) => page.VpcEndpoints);
  const missing = NEEDED_ENDPOINTS.filter(
    (name) => !endpoints.some(({ ServiceName }) => ServiceName?.endsWith(`.${name}`)),
  );
  if (missing.length === 0 && eksCluster?.resourcesVpcConfig?.endpointPrivateAccess !== false) return undefined;

  const route = way === 'gateway' ? 'leads to an internet gateway, but it has no public address' : 'has no route out';
  const remedy =
    missing.length > 0 ? `add VPC endpoints for ${missing.join(', ')}` : "turn on the cluster's private endpoint";
  return {
    class: 'Invalid',
    code: 'NoRouteOut',
    message: `its subnet ${SubnetId} ${route}.`,
    nextAction: `Route the subnet through a NAT gateway, or ${remedy}.`,
    certain: false,
  };
};
