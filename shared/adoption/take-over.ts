import type { Aws } from '../aws/clients.ts';
import { recordRequest } from '../group/intake/record-request.ts';
import type { Submission } from '../group/intake/submission.ts';
import { without } from '../group/inventory.ts';
import { inventoryOf } from '../group/put-in-force.ts';
import { BEYOND_REPAIR } from '../group/units.ts';
import { reservationPhase } from '../nodes/reservation-phase.ts';
import { keepsItsSource } from '../plan/adoption.ts';
import type { Plan, Unit } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn } from '../resources/live-unit.ts';
import { Refusal } from '../spec/errors.ts';
import { problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { sum } from '../spec/sum.ts';
import { savePlan } from '../store/group-items.ts';
import type { GroupRecord, UnitRef } from '../store/group-record.ts';
import { newRecord } from '../store/group-record.ts';
import type { Fit } from './fit.ts';
import type { Inspected } from './inspect.ts';

/** An unfinished replacement has shared the group's size between a unit and its successor. */
function sizesOf({ units, superseded }: Inspected): GroupRecord['sizes'] {
  const total = (some: LiveUnit[]) => sum(some.map(({ size }) => size.desired));
  let left = Math.max(0, total(superseded) - total(units));
  const sizes: GroupRecord['sizes'] = {};
  for (const {
    name,
    size: { desired },
  } of superseded) {
    const wanted = Math.min(left, desired);
    left -= wanted;
    sizes[name] = { wanted, standing: desired, seen: desired };
  }
  return sizes;
}

/** Records the group with its plan in force, as if nodeyard had made it. A run then puts the ownership tags on. */
export async function takeOverGroup(
  aws: Aws,
  group: Inspected,
  spec: Spec,
  fit: Fit & { plan: Plan },
  before: GroupRecord | undefined,
  submission: Submission,
): Promise<void> {
  const { host } = aws;
  const { id, units, superseded } = group;
  const { plan, resources, problems, assignment } = fit;
  const planId = await savePlan(host, before ?? newRecord(id, spec), { ...plan, request: spec });
  const { wakeAt } = await reservationPhase(aws, plan);
  const { freeSlots } = plan.capacity;
  const instances = [...units, ...superseded].flatMap(runningIn).length;
  const on = (current: GroupRecord | undefined): GroupRecord => {
    if (current?.desired.generation !== before?.desired.generation) {
      throw new Refusal('conflict', [
        problem('GenerationChanged', '', `Another request has come for ${id}. Look again.`),
      ]);
    }
    const blank = newRecord(id, spec);
    const { desired, runs, owner, inventory } = current ?? blank;
    const { generation, request, receipts, lastSentAt } = desired;
    return {
      ...blank,
      runs,
      owner,
      desired: {
        spec,
        generation,
        request,
        receipts,
        lastSentAt,
        pins: plan.pins,
        assignment,
        fallbackStep: 0,
        replan: superseded.length > 0 || undefined,
      },
      inventory: {
        ...inventoryOf(plan, blank.inventory),
        planId,
        lastGoodPlanId: planId,
        createdAt: (units[0].nodegroup?.createdAt ?? units[0].asg?.CreatedTime)?.getTime(),
        units: [
          ...superseded.map(({ type, key, name }) => ({ type, key, name, shapeHash: BEYOND_REPAIR, served: true })),
          ...plan.units.map((unit) => ({
            type: unit.type,
            key: unit.key,
            name: unit.name,
            shapeHash: unit.shapeHash,
            served: true,
            template: versionsIn(unit, units),
          })),
        ],
        resources: [
          ...resources,
          ...without(inventory.resources, resources).map((ref) => ({ ...ref, made: undefined })),
        ],
        slots: freeSlots === undefined ? undefined : freeSlots + instances,
        wakeAt,
      },
      sizes: sizesOf(group),
      status: {
        ...blank.status,
        observedGeneration: generation,
        nodes: { ready: 0, desired: sum(units.map(({ size }) => size.desired)) },
        instances,
        problems,
      },
    };
  };
  await recordRequest(host, { id, action: 'adopt', content: spec, submission }, on);
}

function versionsIn(unit: Unit, lives: LiveUnit[]): UnitRef['template'] {
  const version = lives.find(({ name }) => name === unit.name)?.templateVersion ?? 0;
  return keepsItsSource(unit) ? { version: 0, current: [] } : { version, current: [version] };
}
