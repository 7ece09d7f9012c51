import { closest, distance } from 'fastest-levenshtein';
import pMap from 'p-map';
import type { Selector } from '../../shared/spec/api-fleet.ts';
import { addressOf, hasEnding } from '../../shared/spec/group-id.ts';
import type { GroupStatus, State } from '../../shared/spec/status.ts';
import type { ApiClient } from '../client/api-client.ts';
import { refusal } from './refusal.ts';

const LISTED = 10;

async function noSuchGroup(api: ApiClient, ending: string): Promise<Error> {
  const names = (await api.listGroups()).groups.map(({ name }) => name);
  const wanted = ending.split('/').at(-1) ?? '';
  const nearest = names.length > 0 ? closest(wanted, names) : undefined;
  const isSlip = nearest && nearest !== wanted && distance(wanted, nearest) <= 2;
  const hint = isSlip ? `Did you mean ${nearest}?` : 'To list the groups, run: nodeyard status';
  return refusal('GroupNotFound', `There is no group ${ending}. ${hint}`);
}

/** The one group whose id ends so. A deleted or released group counts only where no other does. */
export async function findGroup(api: ApiClient, ending: string, selector: Selector = {}): Promise<GroupStatus> {
  // A whole id names a stretch of the index, so the other groups are not read.
  const address = ending.split('/').length === 4 ? addressOf(ending) : {};
  const live = await api.allGroups({ ...address, ...selector, endsWith: ending });
  const inState = (state: State) => api.allGroups({ state, ...selector, endsWith: ending });
  const matches = live.length > 0 ? live : [...(await inState('Deleted')), ...(await inState('Released'))];
  const [only, another] = matches;
  if (!only) throw await noSuchGroup(api, ending);
  if (!another) return only;
  const ids = matches.slice(0, LISTED).map(({ id }) => id);
  const rest = matches.length > LISTED ? ` and ${matches.length - LISTED} more` : '';
  throw refusal('AmbiguousGroup', `${ending} fits ${ids.join(', ')}${rest}. Give more of the id.`);
}

/** Each group once, however often it is named. One listing serves every ending that fits a single live group. */
export async function findGroups(api: ApiClient, endings: string[]): Promise<GroupStatus[]> {
  const live = endings.length > 1 ? await api.allGroups() : [];
  const found = new Map<string, GroupStatus>();
  for (const ending of endings) {
    const [only, another] = live.filter(({ id }) => hasEnding(id, ending));
    const group = only && !another ? only : await findGroup(api, ending);
    found.set(group.id, group);
  }
  return [...found.values()];
}

/** What is on record is searched first. A node that the autoscaler has just added shows only in a live reading. */
export async function findGroupOfNode(api: ApiClient, node: string, selector: Selector): Promise<GroupStatus> {
  const groups = await api.allGroups(selector);
  for (const live of [false, true]) {
    const read = await pMap(groups, ({ id }) => api.getGroup(id, { live }), { concurrency: 16 });
    const [only, another] = read.filter(({ instances = [] }) =>
      instances.some(({ instanceId, name }) => instanceId === node || name === node),
    );
    if (only && another) {
      throw refusal('AmbiguousNode', `${only.id} and ${another.id} both have a node ${node}. Give its instance id.`);
    }
    if (only) return only;
  }
  throw refusal(
    'NodeNotFound',
    `No group runs a node ${node}. To list a group's nodes, run: nodeyard status GROUP --wide`,
  );
}
