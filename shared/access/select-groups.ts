import type { Host } from '../aws/host.ts';
import { statusOf } from '../group/status.ts';
import type { Selector } from '../spec/api-fleet.ts';
import type { Caller } from '../spec/caller.ts';
import { addressOf, hasEnding } from '../spec/group-id.ts';
import { matches } from '../spec/operator-config/pattern.ts';
import type { GroupStatus } from '../spec/status.ts';
import { isPast } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { listGroups } from '../store/groups.ts';
import { isAllowed } from './authorize.ts';
import { allows, grantsOf } from './grants.ts';

const ADDRESS_PARTS = ['account', 'region', 'cluster', 'name'] as const;

export function isSelected(status: GroupStatus, selector: Selector): boolean {
  const { id, state, images } = status;
  const address = addressOf(id);
  const { endsWith, image, set, correlationId } = selector;
  const imageNames = images.flatMap(({ id, release, family }) => [id, release, family]);
  return (
    (selector.state ? state === selector.state : !isPast(state)) &&
    (!set || status.set === set) &&
    ADDRESS_PARTS.every((part) => matches(selector[part] ?? '*', address[part])) &&
    (!endsWith || hasEnding(id, endsWith)) &&
    (!image || imageNames.includes(image)) &&
    (!correlationId || status.correlationId === correlationId)
  );
}

/** The stretches of the index that can hold an answer, in order. A team's listing never reads other accounts. */
function prefixesFor(host: Host, caller: Caller, selector: Selector): string[] {
  const [fixed = ''] = ADDRESS_PARTS.map((part) => selector[part] ?? '*')
    .join('/')
    .split('*');
  const readable = grantsOf(host, caller).filter((grant) => allows(grant, 'read'));
  const accounts = new Set(readable.flatMap((grant) => grant.accounts));
  if (accounts.has('*') || caller.kind === 'pipeline' || accounts.has(addressOf(fixed).account)) return [fixed];
  return [...accounts].filter((account) => account.startsWith(fixed)).sort();
}

/** The selected groups that the caller may read, in order of id. */
export async function* selectGroups(
  host: Host,
  caller: Caller,
  selector: Selector,
  startAfter = '',
): AsyncGenerator<GroupRecord> {
  for (const prefix of prefixesFor(host, caller, selector)) {
    // DynamoDB refuses a start key outside the range of its query.
    let after = startAfter.startsWith(prefix) ? startAfter : undefined;
    if (after === undefined && startAfter > prefix) continue;
    do {
      const page = await listGroups(host, { prefix, after });
      yield* page.groups.filter(
        (record) => isSelected(statusOf(record), selector) && isAllowed(host, caller, 'read', addressOf(record.id)),
      );
      after = page.next;
    } while (after);
  }
}
