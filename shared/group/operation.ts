import type { Plan } from '../plan/types.ts';
import { callerName } from '../spec/caller.ts';
import { warning } from '../spec/problem.ts';
import type { Cause } from '../spec/status.ts';
import type { Operation, RequestRecord, RunRecord } from '../store/group-record.ts';
import { operationSchema } from '../store/group-record.ts';
import { closeSteps } from './status.ts';

/** How often one request is taken up again after its run crashed, or kept meeting passing errors. */
export const MAX_RESTARTS = 5;

const CHANGE_NOT_MADE = 'ChangeNotMade';

/** Who orders the replacement of a node that is sick or is to retire. */
export const HEALTH = { kind: 'pipeline', name: 'health' } as const;

export const replacementId = (instanceId: string): string => `replace-${instanceId}`;

export const isOfHealth = ({ requestedBy }: RequestRecord): boolean => requestedBy === callerName(HEALTH);

/** Nobody waits to learn why it has failed, so another of the pipeline's own may follow it. */
export const isUnattended = (request: RequestRecord): boolean => Boolean(request.automatic) || isOfHealth(request);

/** The plan in force was made from the newest request. */
export const followsSpec = ({ status }: RunRecord): boolean =>
  status.problems.every(({ code }) => code !== CHANGE_NOT_MADE);

/** Why the newest request has failed, from the moment that this is known. */
export function failureOf({ operation, status }: RunRecord): Cause | undefined {
  if (operation) return 'cause' in operation ? operation.cause : undefined;
  return status.evidence === 'ec2-only' ? undefined : status.cause;
}

/** An operation that follows another has the same start, and counts everything else afresh. */
export function beginOperation(record: RunRecord, fields: Pick<Operation, 'kind'> & Record<string, unknown>): void {
  record.operation = operationSchema.parse({ startedAt: record.operation?.startedAt ?? Date.now(), ...fields });
}

/** Drops what was waiting for a plan, now that this one is in force. */
export function clearWishes(desired: RunRecord['desired'], { pins }: Plan): void {
  Object.assign(desired, { pins, replan: undefined, resize: undefined, orderedSize: undefined, upgradeTo: undefined });
}

/**
 * Leaves the group on an earlier plan than its spec's, so that a `scale` or a wake does not try the failed change again.
 * The warning stays until a new plan is made. An automatic upgrade leaves the spec as it was, and so needs none.
 */
export function returnTo(
  { desired, inventory, status }: RunRecord,
  planId: string | undefined,
  plan: Plan,
  cause: Cause,
  { keepsSpec = false } = {},
): void {
  const message = `A change failed with ${cause.code}, so the group runs its earlier plan. Repeat it, or take it back.`;
  clearWishes(desired, plan);
  Object.assign(inventory, { planId, size: plan.size });
  if (keepsSpec) return;
  status.problems = [
    ...status.problems.filter(({ code }) => code !== CHANGE_NOT_MADE),
    warning(CHANGE_NOT_MADE, '', message),
  ];
}

/** Left for a later operation, these nodes would go without its plan showing it. */
export const withoutPending = (disruptions: RunRecord['disruptions']): RunRecord['disruptions'] =>
  Object.fromEntries(Object.entries(disruptions).filter(([, { phase }]) => phase !== 'pending'));

/** Records how the request has ended. */
export function endOperation(record: RunRecord, cause: Cause | undefined): void {
  const { status, desired } = record;
  record.disruptions = withoutPending(record.disruptions);
  record.operation = undefined;
  Object.assign(status, {
    observedGeneration: desired.generation,
    cause,
    steps: closeSteps(status.steps),
    waitingFor: undefined,
  });
}

/** Turns the operation into its clean-up. A clean-up that fails in turn ends the request as it stands. */
export function giveUp(record: RunRecord, failure: Cause, removesAll = false): void {
  const earlier = failureOf(record);
  const cause = earlier
    ? { ...earlier, message: `${earlier.message} Undoing that failed too: ${failure.message}` }
    : failure;
  if (record.status.evidence === 'ec2-only') record.status.evidence = undefined;
  if (record.operation?.kind === 'clean-up') endOperation(record, cause);
  else beginOperation(record, { kind: 'clean-up', cause, removesAll });
}

export const isInTransfer = ({ desired: { request }, operation, status }: RunRecord): boolean =>
  (request.action === 'adopt' || request.action === 'release') && Boolean(operation ?? status.cause);
