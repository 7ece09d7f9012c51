import { vet, withWarnings } from '../../shared/access/vet.ts';
import { releaseGroup } from '../../shared/adoption/release.ts';
import { actOnNode, rollBackGroup, setPaused } from '../../shared/group/controls.ts';
import { applyGroup, deleteGroup, type Submission, scaleGroup, upgradeGroup } from '../../shared/group/intake.ts';
import {
  applyQuerySchema,
  type Submitted,
  scaleRequestSchema,
  submitQuerySchema,
  submittedSchema,
  upgradeRequestSchema,
} from '../../shared/spec/api.ts';
import { groupRequestSchema } from '../../shared/spec/api-fleet.ts';
import { Refusal } from '../../shared/spec/errors.ts';
import { problem } from '../../shared/spec/problem.ts';
import { GROUP_PATH, grantedId, idInPath } from './group-reads.ts';
import { type Call, type ConditionHeader, type Reply, type Route, route } from './route.ts';

/** To ask for a size or a deletion is to consent to it, and an upgrade neither shrinks nor replaces. */
const change = {
  query: submitQuerySchema.omit({ consent: true }),
  headers: ['Idempotency-Key', 'If-Match'] as ConditionHeader[],
  answer: submittedSchema,
  startsWork: true,
};

function submissionOf(call: Call<Pick<Submission, 'consent' | 'force' | 'dryRun'>>): Submission {
  const { caller, correlationId, idempotencyKey, ifGeneration, query } = call;
  return { caller, correlationId, idempotencyKey, ifGeneration, ...query };
}

function replyTo(submitted: Submitted): Reply<Submitted> {
  const { id, generation } = submitted.status;
  return { body: submitted, generation, follow: submitted.outcome === 'accepted' ? `/groups/${id}` : undefined };
}

const pauseRoute = (verb: 'pause' | 'resume', summary: string): Route =>
  route({
    operation: `${verb}Group`,
    summary,
    method: 'POST',
    path: `${GROUP_PATH}/${verb}`,
    answer: submittedSchema,
    startsWork: true,
    handle: async (call) =>
      replyTo(await setPaused(call.host, grantedId(call, 'pause'), verb === 'pause', call.caller)),
  });

const nodeRoute = (verb: 'replace' | 'reboot', summary: string): Route =>
  route({
    ...change,
    operation: `${verb}Node`,
    summary,
    method: 'POST',
    path: `${GROUP_PATH}/nodes/:node/${verb}`,
    async handle(call) {
      const order = { action: `${verb}-node`, node: call.params.node ?? '' } as const;
      return replyTo(await actOnNode(call.host, grantedId(call, order.action, call.query), order, submissionOf(call)));
    },
  });

export const groupChangeRoutes: Route[] = [
  route({
    ...change,
    operation: 'applyGroup',
    summary: 'Create or update a group',
    method: 'PUT',
    path: GROUP_PATH,
    query: applyQuerySchema,
    body: groupRequestSchema,
    async handle(call) {
      const { id, spec, warnings } = vet(call.host, call.caller, 'apply', call.body, call.query);
      if (id !== idInPath(call)) {
        const message = `The body describes ${id}, but the path names ${idInPath(call)}.`;
        throw new Refusal('invalid', [problem('PathMismatch', 'name', message)]);
      }
      const { mayReplace: replaced = Infinity, mayRemove: removed = Infinity, ...query } = call.query;
      const submission = { ...submissionOf({ ...call, query }), reviewed: { replaced, removed } };
      const { preview, ...submitted } = await applyGroup(call.host, spec, submission);
      return replyTo({ ...submitted, preview: preview && withWarnings(preview, warnings) });
    },
  }),
  route({
    ...change,
    operation: 'scaleGroup',
    summary: "Set a group's desired size",
    method: 'POST',
    path: `${GROUP_PATH}/scale`,
    body: scaleRequestSchema,
    handle: async (call) =>
      replyTo(await scaleGroup(call.host, grantedId(call, 'scale', call.query), call.body.desired, submissionOf(call))),
  }),
  route({
    ...change,
    operation: 'upgradeGroup',
    summary: 'Roll a group to the newest image',
    method: 'POST',
    path: `${GROUP_PATH}/upgrade`,
    body: upgradeRequestSchema,
    handle: async (call) =>
      replyTo(await upgradeGroup(call.host, grantedId(call, 'upgrade', call.query), call.body, submissionOf(call))),
  }),
  route({
    ...change,
    operation: 'deleteGroup',
    summary: 'Drain a group and remove all that it owns',
    method: 'DELETE',
    path: GROUP_PATH,
    handle: async (call) =>
      replyTo(await deleteGroup(call.host, grantedId(call, 'delete', call.query), submissionOf(call))),
  }),
  route({
    ...change,
    operation: 'rollBackGroup',
    summary: 'Return a group to its last good plan, or to the one before a change that succeeded',
    method: 'POST',
    path: `${GROUP_PATH}/rollback`,
    handle: async (call) =>
      replyTo(await rollBackGroup(call.host, grantedId(call, 'rollback', call.query), submissionOf(call))),
  }),
  route({
    ...change,
    operation: 'releaseGroup',
    summary: 'Let go of a group, which keeps running',
    method: 'POST',
    path: `${GROUP_PATH}/release`,
    query: submitQuerySchema.pick({ dryRun: true }),
    handle: async (call) => replyTo(await releaseGroup(call.host, grantedId(call, 'release'), submissionOf(call))),
  }),
  pauseRoute('pause', 'Stop after the nodes in hand, until the group is resumed'),
  pauseRoute('resume', 'Go on with what a pause has held back'),
  nodeRoute('replace', 'Replace one node, drained first'),
  nodeRoute('reboot', 'Reboot one node, drained first'),
];
