import { EC2Client, type Instance, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { INSTALLATION_TAG } from '../../spec/ownership.ts';
import type { Aws } from '../clients.ts';
import { collect } from '../pages.ts';

export const isShuttingDown = ({ State }: Instance): boolean => State?.Name === 'shutting-down';

/** The installation's instances that could hold a slot, narrowed by more of DescribeInstances' filters. */
export function ownInstances(aws: Aws, filters: Record<string, string | string[]> = {}): Promise<Instance[]> {
  const wanted = { [`tag:${INSTALLATION_TAG}`]: aws.host.settings.installation, ...filters };
  const Filters = [
    { Name: 'instance-state-name', Values: ['pending', 'running', 'shutting-down'] },
    ...Object.entries(wanted).map(([Name, value]) => ({ Name, Values: [value].flat() })),
  ];
  const pages = paginateDescribeInstances({ client: aws.client(EC2Client), pageSize: 1000 }, { Filters });
  return collect(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
}
