import { cached } from '../aws/cache.ts';
import type { Aws } from '../aws/clients.ts';
import { LIFETIMES } from '../aws/discover/lookup.ts';
import { unlessFailed } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import type { Scope } from '../resources/scope.ts';
import { addressOf } from '../spec/group-id.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import type { RunRecord } from '../store/group-record.ts';

/** What the stack would change or delete, by physical id. A stack's tags may outlive it, so CloudFormation is asked. */
async function heldBy(aws: Aws, StackName: string): Promise<(string | undefined)[]> {
  // Loaded on use, since few groups came from a stack.
  const { CloudFormationClient, paginateListStackResources } = await import('@aws-sdk/client-cloudformation');
  const pages = paginateListStackResources({ client: aws.client(CloudFormationClient) }, { StackName });
  const resources = await collect(pages, (page) => page.StackResourceSummaries).catch((error: Error) => {
    if (error.name === 'ValidationError' && /does not exist/.test(error.message)) return [];
    throw error;
  });
  return resources
    .filter(({ ResourceStatus = '' }) => !/^DELETE_(COMPLETE|SKIPPED)$/.test(ResourceStatus))
    .map(({ PhysicalResourceId }) => PhysicalResourceId);
}

/** Says so while the stack that made an adopted group still holds it. */
export async function stackWarning({ aws }: Scope, { id, desired }: RunRecord): Promise<Problem | undefined> {
  const { stack, units = [] } = desired.pins.adoption ?? {};
  if (!stack) return undefined;
  const held = await unlessFailed(cached(aws, `stack ${stack}`, LIFETIMES.changing, () => heldBy(aws, stack)));
  const ids = units.flatMap(({ name }) => [name, `${addressOf(id).cluster}/${name}`]);
  if (held && !held.some((physicalId) => ids.includes(physicalId ?? ''))) return undefined;
  const message = `The stack ${stack} ${held ? 'still holds' : 'may still hold'} this group, and could change it or delete it with its role. Retain the stack's resources and delete it: \`nodeyard adopt --dry-run\` prints the steps.`;
  return warning('HeldByStack', '', message);
}
