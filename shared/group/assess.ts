import { assertNoTwin } from '../adoption/twins.ts';
import type { Aws } from '../aws/clients.ts';
import { discover } from '../aws/discover/discover.ts';
import { datedPin, pinnedImageWarnings } from '../aws/discover/images.ts';
import { unknownAddons } from '../kube/addon-names.ts';
import { missingPlugins } from '../kube/device-plugins/missing.ts';
import { keepRendering } from '../plan/keep-rendering.ts';
import { plan } from '../plan/plan.ts';
import type { PlanContext, Planned } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn } from '../resources/live-unit.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { sum } from '../spec/sum.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord, RunRecord, UnitRef } from '../store/group-record.ts';
import { replaceWhatEksCannotRoll } from './eks-limits.ts';
import { slotsUnder, withRoomToRoll } from './eks-strategy.ts';
import { isSame } from './intake/wishes.ts';
import { scopeFor } from './inventory.ts';
import { notInherited } from './not-inherited.ts';
import { BEYOND_REPAIR, holdingsOf, isSameUnit, refOf, whyBeyondRepair } from './units.ts';

export function contextFor(
  { host: { settings }, account }: Aws,
  record: RunRecord,
  live: LiveUnit[],
  broken: LiveUnit[],
): PlanContext {
  const { installation, partition, nodeBoundary, isLocal } = settings;
  const { pins, assignment, upgradeTo, fallbackStep, request, resize } = record.desired;
  const holdings = resize === undefined ? holdingsOf(record, live) : [];
  const isBroken = (ref: UnitRef) => broken.some((unit) => isSameUnit(ref, unit));
  return {
    installation,
    partition,
    isLocal,
    defaultBoundaryArn: nodeBoundary && `arn:${partition}:iam::${account}:policy/${nodeBoundary}`,
    held: record.inventory.units.map((ref) => (isBroken(ref) ? { ...ref, shapeHash: BEYOND_REPAIR } : ref)),
    running: live.flatMap(runningIn).map(({ InstanceType = '', AvailabilityZone = '', WeightedCapacity = 1 }) => ({
      instanceType: InstanceType,
      zone: AvailabilityZone,
      weight: Number(WeightedCapacity),
    })),
    pins,
    assignment,
    upgradeTo,
    nextImage: request.automatic?.image,
    fallbackStep,
    keptSize: holdings.length > 0 ? sum(holdings.map(({ wanted }) => wanted)) : undefined,
    now: Date.now(),
  };
}

/** Preflight judges the size that is asked for. */
export const atAskedSize = (spec: Spec, { desired: { resize } }: RunRecord): Spec =>
  resize === undefined ? spec : { ...spec, size: { ...spec.size, desired: resize } };

/** Discovers the facts and plans the record's spec against them. It only reads. */
export async function assess(aws: Aws, record: GroupRecord, live: LiveUnit[]): Promise<Planned> {
  const scope = scopeFor(aws, record);
  const damages = await Promise.all(live.map((unit) => whyBeyondRepair(scope, unit)));
  const broken = live.filter((_, index) => damages[index]);
  const context = contextFor(aws, record, live, broken);
  if (context.pins.image) context.pins = { ...context.pins, image: await datedPin(aws, context.pins.image) };
  const render = async (spec: Spec, within: PlanContext) => plan(spec, await discover(aws, spec, within), within);
  const { spec } = record.desired;
  const planned = await render(atAskedSize(spec, record), context);
  const unknown = unknownAddons(aws.host.config.addons, spec.addons);
  const isPinned = context.pins.image && context.pins.image.id === planned.plan?.pins.image?.id;
  const lost = [
    ...damages.flatMap((damage) => damage ?? []),
    ...(isPinned ? await pinnedImageWarnings(aws, context.pins) : []),
  ];
  const problems = [...planned.problems, ...unknown, ...lost, ...(await missingPlugins(aws, spec, planned.plan))];
  if (!planned.plan || unknown.length > 0) return { problems };
  if (record.inventory.units.length === 0) await assertNoTwin(aws, spec);

  const wanted = { ...planned.plan, size: spec.size };
  // An upgrade has dropped the image's pin, and asks for all that is new.
  const inForce =
    context.pins.image && live.length > 0 ? await loadPlan(aws.host, record, record.inventory.planId) : undefined;
  const served = context.held.filter(({ name }) => live.some((one) => one.name === name && refOf(record, one)?.served));
  const kept = await keepRendering(wanted, inForce, served, async (request, pins) =>
    isSame(request, spec) ? wanted : (await render(request, { ...context, pins })).plan,
  );
  const fitted = withRoomToRoll(record, kept.plan, live, slotsUnder(kept.plan, live));
  const rollable = await replaceWhatEksCannotRoll(scope, record, fitted, live);
  return {
    plan: rollable.plan,
    problems: [
      ...problems,
      ...kept.problems,
      ...rollable.problems,
      ...notInherited(scopeFor(aws, record, rollable.plan), rollable.plan, live),
    ],
  };
}
