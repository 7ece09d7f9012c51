import type { Aws } from '../aws/clients.ts';
import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { scopeFor } from '../group/inventory.ts';
import { closeSteps } from '../group/status.ts';
import { refOf } from '../group/units.ts';
import type { Plan } from '../plan/types.ts';
import type { UnitName } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import type { ErrorClass } from '../spec/errors.ts';
import { Failure } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord, Operation, RunRecord, UnitRef } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';

/** What a task tells the state machine, which has a branch for each. */
export interface Outcome {
  is:
    | 'done'
    | 'pending'
    | 'replacing'
    | 'add-ons'
    | 'recreate'
    | 'shortage'
    | 'retry'
    | 'roll-back'
    | 'clean-up'
    | 'transfer'
    | 'finish'
    | 'hand-over';
  wait?: { waitingFor: string; seconds: number; parked?: boolean };
}

/** The whole payload of provision and teardown: ids, never plans. */
export interface RunState {
  groupId: string;
  execution: string;
  correlationId: string;
  /** The request that this execution serves. */
  generation: number;
  /** The fleet that waits for the execution to end. */
  fleetId?: string;
  type?: Spec['type'];
  polls?: number;
  outcome?: Outcome['is'];
  waitSeconds?: number;
  /** The class of the error that the request has failed with. */
  failed?: ErrorClass;
}

export const DONE: Outcome = { is: 'done' };

export const pending = (waitingFor: string, seconds: number, parked?: boolean): Outcome => ({
  is: 'pending',
  wait: { waitingFor, seconds: Math.max(1, Math.ceil(seconds)), parked },
});

/** One task's hold on a group. `record` is as last read or written. */
export interface Run {
  host: Host;
  execution: string;
  generation: number;
  record: RunRecord;
  /** It serves no request, and holds the group beside its owner. */
  isHealer?: boolean;
}

export interface PlannedRun extends Run {
  plan: Plan;
  scope: Scope;
}

/** Another execution owns the group now, or a newer request has come. */
export class Overtaken extends Error {}

export const machineFor = ({ desired }: RunRecord): 'provision' | 'teardown' =>
  desired.request.action === 'delete' ? 'teardown' : 'provision';

export const isCurrent = ({ execution, generation, isHealer }: Run, record: RunRecord | undefined): boolean =>
  isHealer
    ? record?.healer?.execution === execution
    : record?.owner?.execution === execution && record.desired.generation === generation;

/** Lets `change` edit the newest record, and writes it if it differs, provided that the run is still the current one. */
export async function save(run: Run, change: (record: RunRecord) => unknown): Promise<void> {
  const edit = (record: GroupRecord | undefined): GroupRecord => {
    if (!record || !isCurrent(run, record)) throw new Overtaken();
    change(record);
    return record;
  };
  const stamp = ({ status }: RunRecord): void => {
    if (!run.isHealer) status.updatedAt = Date.now();
  };
  run.record = (await updateGroup(run.host, run.record.id, edit, { lastSeen: run.record, stamp })) ?? run.record;
}

/** Every task but the last runs while there is an operation. */
export const operationOf = ({ record }: Pick<Run, 'record'>): Operation => record.operation as Operation;

export const watchOf = (run: Pick<Run, 'record'>): Operation['watch'] => operationOf(run).watch;

export const saveWatch = (run: Run, seen: Partial<Operation['watch']>): Promise<void> =>
  save(run, (record) => Object.assign(watchOf({ record }), seen));

export const saveUnit = (run: Run, unit: UnitName, fields: Partial<UnitRef>): Promise<void> =>
  save(run, (record) => Object.assign(refOf(record, unit) ?? {}, fields));

/** A run that goes through a step again, as its continuation or its rollback does, stays in the timeline's last. */
export async function enterStep(run: Run, step: string): Promise<void> {
  if (run.record.status.steps.some((earlier) => earlier.step === step)) return;
  await save(run, ({ status }) => {
    status.steps = [...closeSteps(status.steps), { step, startedAt: new Date(Date.now()).toISOString() }];
    status.waitingFor = undefined;
  });
}

export const memberAws = (host: Host, { id, desired }: RunRecord, access: 'read' | 'write'): Aws =>
  connect(host, addressOf(id), access, desired.request.requestedBy);

export const scopeOf = ({ host, record }: Run, plan?: Plan): Scope =>
  scopeFor(memberAws(host, record, 'write'), record, plan);

export async function planOf({ host, record }: Run, planId: string | undefined): Promise<Plan> {
  const plan = await loadPlan(host, record, planId);
  if (plan) return plan;
  throw new Failure('Invalid', 'PlanExpired', 'The stored plan has expired.', {
    nextAction: 'Apply the request again.',
  });
}

/** The same object, so that what is saved through either shows in both. */
export async function withPlan(run: Run): Promise<PlannedRun> {
  const plan = await planOf(run, operationOf(run).planId);
  return Object.assign(run, { plan, scope: scopeOf(run, plan) });
}
