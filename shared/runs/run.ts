import { cached } from '../aws/cache.ts';
import { type Aws, connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { closeSteps } from '../group/status.ts';
import type { Plan } from '../plan/types.ts';
import { Failure } from '../spec/errors.ts';
import { loadPlan, PLAN_CACHE_SECONDS } from '../store/group-items.ts';
import type { Claim, GroupRecord, Progress } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';

/** The whole payload of provision and teardown: ids, never plans. */
export interface RunState {
  groupId: string;
  execution: string;
  correlationId: string;
  /** The request that this execution serves. */
  generation: number;
  type?: GroupRecord['spec']['type'];
  polls?: number;
  outcome?: 'done' | 'pending' | 'hand-over';
  waitSeconds?: number;
}

export type Outcome =
  { is: 'done' } | { is: 'hand-over' } | { is: 'pending'; waitingFor: string; seconds: number; parked?: boolean };

export const DONE: Outcome = { is: 'done' };
export const HAND_OVER: Outcome = { is: 'hand-over' };
/** Looks again without a wait, as AWS's own waiters do right after the call that they follow. */
export const lookAgain = (waitingFor: string): Outcome => ({ is: 'pending', waitingFor, seconds: 0 });
export const pending = (waitingFor: string, seconds: number, parked?: boolean): Outcome => ({
  is: 'pending',
  waitingFor,
  seconds: Math.max(1, Math.ceil(seconds)),
  parked,
});

/** One task's hold on a group. `record` is as last read or written. */
export interface Run {
  host: Host;
  execution: string;
  generation: number;
  record: GroupRecord;
}

/** Another execution owns the group now, or a newer request has come. */
export class Overtaken extends Error {}

export const machineFor = ({ request, progress }: GroupRecord): Claim['machine'] =>
  request.action === 'delete' || progress.undo?.by === 'clean-up' ? 'teardown' : 'provision';

export const isCurrent = ({ execution, generation }: Run, record: GroupRecord | undefined): record is GroupRecord =>
  record?.owner?.execution === execution && record.generation === generation;

/** Writes the fields that differ, provided that the run is still the group's current one. */
export async function save(run: Run, fields: Partial<GroupRecord>): Promise<void> {
  const entries = Object.entries(fields) as [keyof GroupRecord, unknown][];
  if (entries.every(([name, value]) => JSON.stringify(run.record[name]) === JSON.stringify(value))) return;
  const change = (record: GroupRecord | undefined): GroupRecord => {
    if (!isCurrent(run, record)) throw new Overtaken();
    return { ...record, ...fields, updatedAt: Date.now() };
  };
  const stored = await updateGroup(run.host, run.record.id, change, run.record);
  run.record = stored ?? run.record;
}

export const saveProgress = (run: Run, progress: Progress, fields: Partial<GroupRecord> = {}): Promise<void> =>
  save(run, { ...fields, progress: { ...run.record.progress, ...progress } });

/** A run that goes through a step again, as its continuation or its rollback does, stays in the timeline's last. */
export async function enterStep(run: Run, step: string): Promise<void> {
  const { steps } = run.record;
  if (steps.some((earlier) => earlier.step === step)) return;
  const startedAt = new Date(Date.now()).toISOString();
  await save(run, { steps: [...closeSteps(steps), { step, startedAt }], waitingFor: undefined });
}

export const memberAws = (host: Host, { spec, request }: GroupRecord, access: 'read' | 'write'): Aws =>
  connect(host, spec.cluster, access, request.requestedBy);

/** A plan's id is a digest of it, so a remembered one cannot be stale. */
export const planOf = ({ host, record: { id, planId } }: Run): Promise<Plan> =>
  cached(host, `plan ${id} ${planId}`, PLAN_CACHE_SECONDS, async () => {
    const plan = await loadPlan(host, id, planId);
    if (plan) return plan;
    throw new Failure('Invalid', 'PlanExpired', 'The stored plan has expired.', {
      nextAction: 'Apply the request again.',
    });
  });
