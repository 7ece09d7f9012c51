import { authorizeAction } from '../../shared/access/authorize.ts';
import { selectGroups } from '../../shared/access/select-groups.ts';
import { readStatus, statusOf } from '../../shared/group/status.ts';
import { groupPageSchema, listQuerySchema, timelineSchema } from '../../shared/spec/api.ts';
import { notFound } from '../../shared/spec/api-input.ts';
import { API_LIMITS } from '../../shared/spec/api-limits.ts';
import { groupId } from '../../shared/spec/group-id.ts';
import type { GroupAction } from '../../shared/spec/operator-config/grant.ts';
import { type GroupStatus, groupStatusSchema } from '../../shared/spec/status.ts';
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

export const groupReadRoutes: Route[] = [
  route({
    operation: 'listGroups',
    summary: 'List the groups that the caller may read, in order of id',
    method: 'GET',
    path: '/groups',
    query: listQuerySchema,
    answer: groupPageSchema,
    async handle({ host, caller, query: { limit, after, ...selector } }) {
      const groups: GroupStatus[] = [];
      let room = API_LIMITS.answerBytes;
      for await (const record of selectGroups(host, caller, selector, after)) {
        // The table's own cursor could name a group that the caller may not know of.
        if (groups.length === limit || room < 0) return { body: { groups, next: groups.at(-1)?.id } };
        groups.push(statusOf(record));
        room -= Buffer.byteLength(JSON.stringify(groups.at(-1)));
      }
      return { body: { groups } };
    },
  }),
  route({
    operation: 'getGroup',
    summary: "Read a group's status, with its instances",
    method: 'GET',
    path: GROUP_PATH,
    answer: groupStatusSchema,
    async handle(call) {
      const record = await readableGroup(call);
      return { body: await readStatus(call.host, record), generation: record.desired.generation };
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
