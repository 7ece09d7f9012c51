import { type Footprint, footprintOfPlan } from '../cost/footprint.ts';
import { countByZone } from '../nodes/budget.ts';
import { followAutoscaler, retarget } from '../nodes/ledger.ts';
import { reservationPhase } from '../nodes/reservation-phase.ts';
import type { Plan, Unit } from '../plan/types.ts';
import { diffAll } from '../resources/diff.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn } from '../resources/live-unit.ts';
import { pollInterval } from '../runs/pace.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { memberAws, operationOf, pending, save, saveUnit } from '../runs/run.ts';
import { isSame } from '../spec/is-same.ts';
import type { Image } from '../spec/status.ts';
import { sum } from '../spec/sum.ts';
import type { StoredPlan } from '../store/group-items.ts';
import { savePlan } from '../store/group-items.ts';
import type { RunRecord, UnitRef } from '../store/group-record.ts';
import { openUpdate } from '../store/group-record.ts';
import { UNSTOPPABLE } from './eks-limits.ts';
import { declaredBy, without } from './inventory.ts';
import { resourcesOf } from './kinds/all-kinds.ts';
import { clearWishes } from './operation.ts';
import { sizesUnder } from './sizing.ts';
import { fitStoredPlan } from './stored-plan.ts';
import { BEYOND_REPAIR, endedUpdate, isSameUnit, isStale, observeLive, refOf, targetOf, unplanned } from './units.ts';

const IMAGES_KEPT = 10;
const FOOTPRINTS_KEPT = 50;

/** Earlier annotations are kept to be taken off by their keys. Whole, those of a few requests could fill the item. */
const briefly = (annotations: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(annotations).map(([key, value]) => [key, value.slice(0, 100)]));

function withImage(images: Image[], { pins: { image } }: Plan): Image[] {
  if (!image) return images;
  const { id, family, release, kubernetesVersion } = image;
  return [...images.filter((known) => known.id !== id), { id, family, release, kubernetesVersion }].slice(-IMAGES_KEPT);
}

function withFootprint(footprints: Footprint[] = [], plan: StoredPlan): Footprint[] {
  const added = plan.request && footprintOfPlan(plan, plan.request);
  return added ? [...footprints.filter((known) => !isSame(known, added)), added].slice(-FOOTPRINTS_KEPT) : footprints;
}

/** The inventory with what it keeps of a plan, for those who read none. */
export const inventoryOf = (plan: Plan, inventory: RunRecord['inventory']): RunRecord['inventory'] => ({
  ...inventory,
  images: withImage(inventory.images, plan),
  size: plan.size,
  cluster: plan.cluster,
  pool: plan.capacity.pool,
  declared: [...new Set([...inventory.declared, ...declaredBy(plan)])],
  annotations: { ...briefly(inventory.annotations), ...plan.annotations },
});

function zonesTakenOver(
  { key, zones }: Pick<Unit, 'key' | 'zones'>,
  leaving: LiveUnit[],
): Record<string, number> | undefined {
  const nodes = leaving
    .filter((old) => old.key === key)
    .flatMap(runningIn)
    .map(({ AvailabilityZone: zone = '' }) => ({ zone }));
  return nodes.length > 0 && nodes.every(({ zone }) => zones.includes(zone)) ? countByZone(nodes) : undefined;
}

/** For the timeline, the changes that a request does not spell out. */
function noteChanges(
  { desired, inventory, operation }: RunRecord,
  plan: Plan,
  lives: LiveUnit[],
  sizes: number[],
): void {
  const { request } = desired;
  if (!request.updates || operation?.kind === 'rollback' || operation?.plannedAt) return;
  const nameOf = (image?: Image) => image?.release ?? image?.id;
  const before = { image: nameOf(inventory.images.at(-1)), nodes: sum(lives.map(({ size }) => size.desired)) };
  request.changes = [
    ...(request.changes ?? []),
    ...diffAll(before, { image: nameOf(plan.pins.image), nodes: sum(sizes) }),
  ];
}

/**
 * Makes a plan the one in force. All that the run may create is on record from here on, each planned unit has its share
 * of the group's size, and the others have none.
 */
export async function putInForce(
  run: Run,
  planId: string,
  plan: StoredPlan,
  lives: LiveUnit[],
  sizes: number[],
  more?: (record: RunRecord) => void,
): Promise<void> {
  const { wakeAt } = await reservationPhase(memberAws(run.host, run.record, 'read'), plan);

  await save(run, (record) => {
    const { desired, inventory } = record;
    const targets = new Map(
      inventory.units.map((ref) => [
        ref.name,
        targetOf(
          record,
          ref,
          lives.find((live) => isSameUnit(live, ref)),
        ),
      ]),
    );
    const planned = plan.units.map(({ type, key, name, shapeHash, zones }) => ({
      formerZones: zonesTakenOver({ key, zones }, unplanned(lives, plan)),
      ...refOf(record, { type, key, name }),
      type,
      key,
      name,
      shapeHash,
      leaving: undefined,
    }));
    // A unit that gives way to one of its own shape must not be taken for that one.
    const isOusted = (ref: UnitRef) =>
      planned.some(({ key, shapeHash }) => key === ref.key && shapeHash === ref.shapeHash);
    const leaving = unplanned(inventory.units, plan).map((ref) => ({
      ...ref,
      leaving: true,
      shapeHash: isOusted(ref) ? BEYOND_REPAIR : ref.shapeHash,
    }));

    const held = sum([...targets.values()].map((target) => target?.wanted ?? 0));
    inventory.shrink = Math.max(0, (inventory.shrink ?? 0) + held - sum(sizes)) || undefined;
    for (const [index, { name }] of [...planned, ...leaving].entries()) {
      const wanted = sizes[index] ?? 0;
      const target = targets.get(name);
      const isAtRest = !record.sizes[name] && target?.seen === wanted && desired.resize === undefined;
      if (!isAtRest) record.sizes[name] = retarget(target, wanted);
    }
    noteChanges(record, plan, lives, sizes);
    Object.assign(inventory, inventoryOf(plan, inventory), {
      planId,
      footprints:
        planId === inventory.lastGoodPlanId ? inventory.footprints : withFootprint(inventory.footprints, plan),
      createdAt: inventory.createdAt ?? (inventory.units.length === 0 ? Date.now() : undefined),

      units: [...leaving, ...planned],
      resources: [...inventory.resources, ...without(resourcesOf(plan), inventory.resources)],

      // Until the run has moved them, the nodes are in the reservation of the last plan.
      wakeAt: wakeAt && inventory.wakeAt ? Math.min(wakeAt, inventory.wakeAt) : (wakeAt ?? inventory.wakeAt),
    });
    clearWishes(desired, plan);
    Object.assign(operationOf({ record }), { planId, plannedAt: Date.now() });
    record.status.nodes.desired = sum(sizes);
    more?.(record);
  });
}

/** Takes up the plan in force again, as `scale`, a wake and a rollback do. Nobody has agreed to a shrink into its bounds. */
export async function takeUpStoredPlan(run: Run, stored: StoredPlan, lives: LiveUnit[]): Promise<void> {
  const { host, record } = run;
  const aws = memberAws(host, record, 'read');
  const { plan, slots } = await fitStoredPlan(aws, record, stored, lives);
  const planId = plan === stored ? (record.inventory.planId as string) : await savePlan(host, record, plan);
  const sizes = await sizesUnder(aws, record, plan, lives, true);
  await putInForce(run, planId, plan, lives, sizes, ({ inventory }) => Object.assign(inventory, { slots }));
}

/** The live units, unless neither their sizes nor their versions can be believed yet. An update cannot be cancelled. */
export async function steadyUnits(run: Run): Promise<LiveUnit[] | Outcome> {
  const aws = memberAws(run.host, run.record, 'read');
  const lives = await observeLive(aws, run.record);
  for (const live of lives) {
    const waiting = pending(`EKS to finish an earlier update of ${live.name}, ${UNSTOPPABLE}`, pollInterval(run));
    if (live.nodegroup?.status === 'UPDATING') return waiting;
    // How an earlier request's update ended shows in what is live.
    if (openUpdate(refOf(run.record, live))) await saveUnit(run, live, { update: endedUpdate(run.record, live) });
    // A move of others' that is believed only later would be taken off the size that is asked for now.
    const target = run.record.desired.resize === undefined ? undefined : run.record.sizes[live.name];
    const isInDoubt = target && !followAutoscaler(target, live.size.desired, Date.now());
    if (isInDoubt || isStale(run.record, live))
      return pending(`AWS to show the last change to ${live.name}`, pollInterval(run));
  }
  return lives;
}
