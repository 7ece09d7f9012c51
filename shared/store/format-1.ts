import type { Assignment, CapacityPlan, ClusterAccess, Pins } from '../plan/types.ts';
import { policyOf } from '../spec/policy.ts';
import type { Problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { Cause, GroupStatus, State, Step } from '../spec/status.ts';
import type { GroupRecord, RequestRecord, ResourceRef, UnitRef } from './group-record.ts';
import type { Ledger } from './ledger.ts';

/** The fields of a group's item of format 1 that say more than a run can find out again. */
interface Stored {
  id: string;
  spec: Spec;
  request: RequestRecord;
  generation: number;
  observedGeneration: number;
  receipts: GroupRecord['desired']['receipts'];
  lastSentAt?: number;
  owner?: GroupRecord['owner'];
  runs: number;
  wakeAt?: number;
  state: State;
  nodes: GroupStatus['nodes'];
  evidence?: GroupStatus['evidence'];
  steps: Step[];
  waitingFor?: string;
  cause?: Cause;
  problems: Problem[];
  drift: Problem[];
  updatedAt: number;
  pins: Pins;
  upgradeTo?: string;
  fallbackStep: number;
  assignment?: Assignment;
  pool?: CapacityPlan['pool'];
  planId?: string;
  replan?: boolean;
  slots?: number;
  provenPlanId?: string;
  resize?: number;
  /** By unit key. Up to `ceiling`, a live size above `desired` was the run's own surge. */
  targets: Record<string, { desired: number; ceiling: number; reached?: boolean }>;
  recycle: string[];
  progress: {
    restarts?: number;
    shortSince?: number;
    updates?: Record<string, string>;
    terminated?: { at: number; instanceIds: string[] };
    undo?: { by: 'rollback' | 'clean-up'; cause: Cause };
  };
  cluster?: ClusterAccess;
  inventory: ResourceRef[];
  held: (UnitRef & { deleting?: boolean })[];
  declared: string[];
  annotated?: Record<string, string>;
}

/** It has no plan yet, so its run begins at Validate, and finds its place from what is live. */
function operationOf({ request, progress, generation, observedGeneration, spec, held }: Stored): unknown {
  if (observedGeneration === generation) return undefined;
  const { undo, restarts, shortSince } = progress;
  const underWay = { startedAt: request.at, restarts, watch: { shortageSince: shortSince } };
  if (request.action === 'delete') return { ...underWay, kind: 'delete', policy: policyOf(spec) };
  if (!undo) return { ...underWay, kind: request.action === 'scale' || request.action === 'wake' ? 'scale' : 'apply' };
  const hasGoodPlan = held.some(({ served }) => served);
  return { ...underWay, kind: hasGoodPlan ? 'rollback' : 'clean-up', cause: undo.cause, removesAll: true };
}

/** Tasks read these from the spec. It is known to be a plan's own only while no other request has come since. */
function planAdditionsOf({ spec, pins, planId, provenPlanId, replan, problems }: Stored) {
  const isOfSpec = !replan && problems.every(({ code }) => code !== 'ChangeNotMade');
  const policy = policyOf(spec, pins.image?.family);
  const own = { request: spec, size: spec.size, policy, addons: spec.addons, annotations: spec.annotations };
  const earlier = { policy, addons: [], annotations: spec.annotations };
  const ids = [provenPlanId, planId].filter((id) => id !== undefined);
  return { additions: Object.fromEntries(ids.map((id) => [id, id === planId && isOfSpec ? own : earlier])), isOfSpec };
}

function ledgerOf({ held, targets, recycle, progress, updatedAt, request }: Stored): Ledger {
  const { at = 0, instanceIds = [] } = progress.terminated ?? {};
  const reason = request.action === 'assign' ? 'rebalance' : 'unusable';
  const sizes = held.flatMap(({ key, name, leaving }) => {
    const target = leaving ? undefined : targets[key];
    // From the ceiling, a live size within it reads as on its way to the wanted one.
    const seen = target?.reached ? target.ceiling : undefined;
    return target ? [[name, { wanted: target.desired, standing: target.desired, seen }]] : [];
  });
  return {
    disruptions: Object.fromEntries([
      ...recycle.map((id) => [id, { reason, phase: 'pending', since: updatedAt }]),
      ...instanceIds.map((id) => [id, { reason: 'roll', phase: 'terminating', since: at }]),
    ]),
    sizes: Object.fromEntries(sizes),
    protections: {},
  };
}

/** A group's item of format 1, as format 2 has it. The schema drops the fields that have moved. */
export function fromFormat1(body: unknown): unknown {
  const old = body as Stored;
  const { additions, isOfSpec } = planAdditionsOf(old);
  const units = old.held.map((unit) => {
    const id = old.progress.updates?.[unit.name];
    return { ...unit, update: id && { id }, deletedAt: unit.deleting ? old.updatedAt : undefined };
  });
  return {
    id: old.id,
    desired: old,
    inventory: {
      ...old,
      lastGoodPlanId: old.provenPlanId,
      planAdditions: additions,
      units,
      resources: old.inventory,
      annotations: old.annotated ?? {},
      images: [old.pins.image ?? []].flat(),
      size: isOfSpec ? old.spec.size : undefined,
    },
    operation: operationOf(old),
    ...ledgerOf(old),
    status: {
      ...old,
      evidence: old.evidence === 'ec2-only' && old.state !== 'Unverified' ? undefined : old.evidence,
      instances: old.state === 'Degraded' ? Math.max(1, old.nodes.ready) : old.state === 'Failed' ? 0 : old.nodes.ready,
      upToDate: old.state === 'Ready' ? old.nodes.ready : 0,
    },
    // An execution of the earlier state machine finds that it has been succeeded, and starts its successor.
    owner: old.owner && {
      ...old.owner,
      machine: old.request.action === 'delete' ? 'teardown' : 'provision',
      execution: `${old.owner.execution}-2`,
    },
    runs: old.runs,
  };
}
