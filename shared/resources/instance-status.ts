import { EC2Client, type InstanceStatus, paginateDescribeInstanceStatus } from '@aws-sdk/client-ec2';
import type { Aws } from '../aws/clients.ts';
import { collect } from '../aws/pages.ts';
import { STATUS_CHECKS } from '../spec/conditions.ts';
import { batches } from './diff.ts';

const IDS_PER_CALL = 100;

export const isStatusCheck = (condition: string): boolean => STATUS_CHECKS.some((check) => check === condition);

/** What EC2 holds against one instance. */
export interface Ec2Trouble {
  failed: { check: string; since?: number }[];
  /** The date of the first event that will stop or reboot it. */
  retiresAt?: number;
  /** It had such an event, which is over. */
  wasCalledOff: boolean;
}

/** By instance, for those that EC2 holds anything against. */
export type Ec2Troubles = Map<string | undefined, Ec2Trouble>;

function troubleOf(status: InstanceStatus): Ec2Trouble {
  const { Events = [] } = status;
  // An event that is over stays listed for up to a week.
  const dates = Events.flatMap(({ Description = '', NotBefore }) =>
    /^\[(Completed|Cancell?ed)\]/.test(Description) ? [] : (NotBefore?.getTime() ?? Date.now()),
  );
  return {
    failed: STATUS_CHECKS.filter((check) => status[check]?.Status === 'impaired').map((check) => ({
      check,
      since: status[check]?.Details?.[0]?.ImpairedSince?.getTime(),
    })),
    retiresAt: dates.length > 0 ? Math.min(...dates) : undefined,
    wasCalledOff: dates.length === 0 && Events.length > 0,
  };
}

/** Of the named instances, or else of the whole account and region: the call has no filter on tags. */
export async function readEc2Troubles(aws: Aws, instanceIds?: string[]): Promise<Ec2Troubles> {
  const inputs = instanceIds
    ? batches(instanceIds, IDS_PER_CALL).map((InstanceIds) => ({ InstanceIds }))
    : [{ MaxResults: 1000 }];
  const troubles: Ec2Troubles = new Map();
  for (const input of inputs) {
    const pages = paginateDescribeInstanceStatus({ client: aws.client(EC2Client) }, input);
    for (const status of await collect(pages, (page) => page.InstanceStatuses)) {
      const trouble = troubleOf(status);
      if (trouble.failed.length > 0 || status.Events?.length) troubles.set(status.InstanceId, trouble);
    }
  }
  return troubles;
}
