import { pMapIterable } from 'p-map';
import { authorizeAction } from '../../shared/access/authorize.ts';
import { isSelected, selectGroups } from '../../shared/access/select-groups.ts';
import { liveStatus } from '../../shared/group/reading.ts';
import { recordedStatus, statusOf } from '../../shared/group/status.ts';
import type { GroupPage, ListQuery } from '../../shared/spec/api.ts';
import { groupPageSchema, listQuerySchema, readQuerySchema, timelineSchema } from '../../shared/spec/api.ts';
import { notFound } from '../../shared/spec/api-input.ts';
import { API_LIMITS } from '../../shared/spec/api-limits.ts';
import { groupId } from '../../shared/spec/group-id.ts';
import type { GroupAction } from '../../shared/spec/operator-config/grant.ts';
import { type GroupStatus, groupStatusSchema, isPast } from '../../shared/spec/status.ts';
import { loadTimeline } from '../../shared/store/group-items.ts';
import type { GroupRecord } from '../../shared/store/group-record.ts';
import { getGroup } from '../../shared/store/groups.ts';
import { type Call, type Route, route } from './route.ts';

export const GROUP_PATH = '/groups/:account/:region/:cluster/:name';

export function idInPath({ params }: Call): string {
  const { account = '', region = '', cluster = '', name = '' } = params;
  return groupId({ account, region, cluster, name });
}

/** The grant is checked against the path alone, so a refusal reads the same whether or not the group exists. */
export function grantedId(call: Call, action: GroupAction, options: { force?: boolean } = {}): string {
  const id = idInPath(call);
  if (id.length > 256 || id.split('/').length !== 4) throw notFound('GroupNotFound', 'The path names no group.');
  authorizeAction(call.host, call.caller, action, call.params, options);
  return id;
}

async function readableGroup(call: Call): Promise<GroupRecord> {
  const id = grantedId(call, 'read');
  const record = await getGroup(call.host, id);
  if (!record) throw notFound('GroupNotFound', `There is no group ${id}.`);
  return record;
}

/** API Gateway gives up after 29 s. */
const LIVE_PAGE_MS = 15_000;
const LIVE_AT_ONCE = 16;

type ListCall = Call<ListQuery & { limit: number }>;

/** The groups for which `statuses` comes up with one, until the page or the answer is full. */
async function pageOf(
  statuses: AsyncIterable<{ id: string; status?: GroupStatus }>,
  limit: number,
  deadline = Infinity,
): Promise<GroupPage> {
  const groups: GroupStatus[] = [];
  let room = API_LIMITS.answerBytes;
  let last: string | undefined;
  for await (const { id, status } of statuses) {
    // The table's own cursor could name a group that the caller may not know of.
    if (last && ((status && groups.length === limit) || room < 0 || Date.now() > deadline))
      return { groups, next: last };
    last = id;
    if (!status) continue;
    groups.push(status);
    room -= Buffer.byteLength(JSON.stringify(status));
  }
  return { groups };
}

function recordedPage({ host, caller, query }: ListCall): Promise<GroupPage> {
  const records = selectGroups(host, caller, query, query.after);
  return pageOf(
    pMapIterable(records, (record) => ({ id: record.id, status: statusOf(record) }), { concurrency: 1 }),
    query.limit,
  );
}

/** The state and the images can be selected by only once they have been read. */
function livePage({ host, caller, query }: ListCall): Promise<GroupPage> {
  const state = query.state && isPast(query.state) ? query.state : undefined;
  const records = selectGroups(host, caller, { ...query, state, image: undefined }, query.after);
  const read = async (record: GroupRecord) => {
    const status = { ...(await liveStatus(host, record)), instances: undefined };
    return { id: record.id, status: isSelected(status, query) ? status : undefined };
  };
  return pageOf(pMapIterable(records, read, { concurrency: LIVE_AT_ONCE }), query.limit, Date.now() + LIVE_PAGE_MS);
}

export const groupReadRoutes: Route[] = [
  route({
    operation: 'listGroups',
    summary: 'List the groups that the caller may read, in order of id',
    method: 'GET',
    path: '/groups',
    query: listQuerySchema,
    answer: groupPageSchema,
    handle: async (call) => ({ body: await (call.query.live ? livePage(call) : recordedPage(call)) }),
  }),
  route({
    operation: 'getGroup',
    summary: "Read a group's status, with its instances, from AWS and its cluster",
    method: 'GET',
    path: GROUP_PATH,
    query: readQuerySchema,
    answer: groupStatusSchema,
    async handle(call) {
      const record = await readableGroup(call);
      const read = call.query.live ? liveStatus : recordedStatus;
      return { body: await read(call.host, record), generation: record.desired.generation };
    },
  }),
  route({
    operation: 'getTimeline',
    summary: 'Read who asked for what, and how it ended',
    method: 'GET',
    path: `${GROUP_PATH}/timeline`,
    answer: timelineSchema,
    async handle(call) {
      const { id } = await readableGroup(call);
      return { body: { entries: await loadTimeline(call.host, id) } };
    },
  }),
];
