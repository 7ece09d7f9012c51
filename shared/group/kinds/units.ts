import { askEks, followUpdate } from '../../nodes/eks-updates.ts';
import { isStepwise, slotsOf } from '../../nodes/goal.ts';
import { READ_LAG_MS } from '../../nodes/ledger.ts';
import { nodesOf } from '../../nodes/model.ts';
import { observe } from '../../nodes/observe.ts';
import { reservationPhase } from '../../nodes/reservation-phase.ts';
import type { ManagedUnit, Size, Unit } from '../../plan/types.ts';
import { withTagsInDoubt } from '../../resources/asg-tags.ts';
import { createAsg, deleteAsg, updateAsg, withAliasResolved } from '../../resources/auto-scaling-group.ts';
import { NO_DRAIN_HOOK, setDrainHook } from '../../resources/drain-hook.ts';
import { inheritFrom, predecessorOf } from '../../resources/inheritance.ts';
import type { LiveUnit } from '../../resources/live-unit.ts';
import { isUpdatable, observeAnyUnit, observeUnit, runningIn, unitKind } from '../../resources/live-unit.ts';
import { diffConfig } from '../../resources/managed-config.ts';
import {
  createManagedGroup,
  deleteManagedGroup,
  diffVersions,
  managedInput,
  retagManagedGroup,
  updateConfig,
} from '../../resources/managed-node-group.ts';
import type { Scope } from '../../resources/scope.ts';
import { pollInterval, secondsStill } from '../../runs/pace.ts';
import type { Outcome, PlannedRun, Run } from '../../runs/run.ts';
import { operationOf, pending, save, saveUnit, saveWatch, watchOf } from '../../runs/run.ts';
import { Failure } from '../../spec/errors.ts';
import { isOwnedBy } from '../../spec/ownership.ts';
import { sum } from '../../spec/sum.ts';
import { asRecorded, BEYOND_REPAIR, refOf, unplanned } from '../units.ts';
import type { Kind } from './kind.ts';

const PROPAGATION_SECONDS = 120;

const versionOf = ({ record }: Run, unit: Unit): number => refOf(record, unit)?.template?.version ?? 1;

/** The size to create a unit at. Where nothing could launch yet, it starts empty, and ReplaceNodes grows it. */
async function startingSize({ record, scope, plan }: PlannedRun, unit: Unit): Promise<Size> {
  const { freeSlots = Infinity } = plan.capacity;
  const inZone = slotsOf(plan, unit);
  const wantedOf = ({ name, size }: Unit) => record.sizes[name]?.wanted ?? size.desired;
  const hasPredecessors = unplanned(record.inventory.units, plan).length > 0;
  // EKS gives up a group whose first nodes cannot launch, and then takes no updates to it.
  const lacksSlots = hasPredecessors
    ? freeSlots < sum(plan.units.map(wantedOf)) || inZone < Infinity || isStepwise(record, plan.policy, plan.units)
    : unit.type === 'managed' && Math.min(freeSlots, inZone) < wantedOf(unit);
  const desired = lacksSlots || (await reservationPhase(scope.aws, plan)).phase !== 'active' ? 0 : wantedOf(unit);
  return { min: Math.min(unit.size.min, desired), desired, max: Math.max(unit.size.max, desired) };
}

/** Ends the unit's instances too, so drain them first. */
export async function removeUnit(run: Run, scope: Scope, live: LiveUnit): Promise<void> {
  const isDeleting = await (live.nodegroup ? deleteManagedGroup(scope, live.nodegroup) : deleteAsg(scope, live.name));
  if (isDeleting) await saveUnit(run, live, { deletedAt: Date.now() });
}

async function hook(run: PlannedRun, unit: Unit, isNew: boolean): Promise<void> {
  const refusal = await setDrainHook(run.scope, unit.name, isNew);
  await save(run, ({ status }) => {
    status.problems = [...status.problems.filter(({ code }) => code !== NO_DRAIN_HOOK), ...(refusal ? [refusal] : [])];
  });
}

async function withInheritance({ record, scope, plan }: PlannedRun, unit: Unit): Promise<Unit> {
  const predecessor = predecessorOf(unit, unplanned(record.inventory.units, plan));
  const old = predecessor && (await observeAnyUnit(scope, predecessor));
  return old && isOwnedBy(old.tags, scope.owner)
    ? inheritFrom(scope, old, unit, plan.pins.adoption !== undefined)
    : unit;
}

async function create(run: PlannedRun, planned: Unit): Promise<undefined> {
  const unit = await withInheritance(run, planned);
  const size = await startingSize(run, unit);
  await save(run, (record) => {
    Object.assign(refOf(record, unit) ?? {}, {
      deletedAt: undefined,
      update: undefined,
      bounded: undefined,
      verifiedFor: size.desired > 0 ? run.generation : undefined,
    });
    record.sizes[unit.name] = { wanted: record.sizes[unit.name]?.wanted ?? unit.size.desired, standing: size.desired };
  });
  const version = versionOf(run, unit);
  if (unit.type === 'managed')
    await createManagedGroup(run.scope, managedInput(unit, version, size), watchOf(run).recreations);
  else {
    await createAsg(run.scope, unit, version, size);
    await hook(run, unit, true);
  }
}

async function hasNoNodes({ record, scope }: PlannedRun, live: LiveUnit): Promise<boolean> {
  if (runningIn(live).length === 0) return true;
  const { units, unreachable } = await observe(scope, record, { fresh: true });
  return !unreachable && !nodesOf(units.filter(({ name }) => name === live.name)).some(({ kube }) => kube);
}

/** Changes all but the group's size and version, which are ReplaceNodes'. */
async function updateManaged(
  run: PlannedRun,
  live: LiveUnit,
  unit: ManagedUnit,
  isInDoubt: boolean,
): Promise<Outcome | undefined> {
  const { nodegroup = {}, asg } = live;
  const waiting = pending(`EKS to update ${unit.name}`, pollInterval(run));
  const needsRoll = diffVersions(nodegroup, unit, versionOf(run, unit)).length > 0;
  const config = diffConfig(nodegroup, unit, needsRoll);
  if (await followUpdate(run, run.scope, live))
    return nodegroup.status === 'UPDATING' && config.fields.length === 0 ? undefined : waiting;
  const hasChanges = needsRoll || config.fields.length > 0 || nodegroup.status === 'DELETE_FAILED';
  const hasFailed = nodegroup.status === 'CREATE_FAILED' || nodegroup.status === 'DELETE_FAILED';

  // EKS takes no update to a group that has failed, and nodes that cannot join would keep one waiting for 15 minutes.
  const isStuck = hasFailed ? hasChanges || runningIn(live).length === 0 : nodegroup.status === 'CREATING' && needsRoll;
  if (isStuck && (await hasNoNodes(run, live))) {
    await saveWatch(run, { recreations: watchOf(run).recreations + 1 });
    await removeUnit(run, run.scope, live);
    return pending(`EKS to delete the earlier ${unit.name}`, pollInterval(run));
  }
  if (hasFailed && hasChanges) {
    await saveUnit(run, unit, { shapeHash: BEYOND_REPAIR });
    throw new Failure(
      'Conflict',
      'NodeGroupNotUpdatable',
      `EKS failed to create ${live.name}, and takes no updates to it.`,
      {
        nextAction: 'Apply the request again: its plan will now replace the group.',
      },
    );
  }
  await retagManagedGroup(run.scope, isInDoubt && asg ? { ...live, asg: withTagsInDoubt(run.scope, asg) } : live, unit);
  if (config.fields.length === 0) return undefined;
  if (isUpdatable(live)) await askEks(run, unit, () => updateConfig(run.scope, nodegroup, config.patch));
  return waiting;
}

async function put(run: PlannedRun, unit: Unit): Promise<Outcome | undefined> {
  const live = await observeUnit(run.scope, unit);
  if (!live) return create(run, unit);
  if (asRecorded(run.record, live).deleting)
    return pending(`AWS to delete the earlier ${unit.name}`, pollInterval(run));

  // A request that takes back the last one must not find its own settings in a read from before that one.
  const { planId } = operationOf(run);
  const { configured } = refOf(run.record, unit) ?? {};
  const isInDoubt = configured !== undefined && Date.now() < configured.at + READ_LAG_MS;
  if (configured?.planId !== planId) await saveUnit(run, unit, { configured: { planId, at: Date.now() } });
  if (unit.type === 'managed') return updateManaged(run, live, unit, isInDoubt);
  const { asg } = await withAliasResolved(run.scope, live, unit);
  if (asg) await updateAsg(run.scope, asg, unit, versionOf(run, unit), isInDoubt);
  await hook(run, unit, false);
  return undefined;
}

function unitsOfType(type: Unit['type']): Kind {
  const kind = unitKind({ type });
  return {
    kind,
    // A unit has a record of its own.
    refsIn: () => [],
    compare: async ({ unitChanges }) => (await unitChanges()).filter((change) => change.kind === kind),
    async converge(run) {
      try {
        for (const unit of run.plan.units.filter((one) => one.type === type)) {
          const outcome = await put(run, unit);
          if (outcome) return outcome;
        }
        return undefined;
      } catch (error) {
        // Nearly every new role needs some seconds to reach EC2 and EKS, so that is a wait and not an error.
        const isEarly =
          error instanceof Failure && error.code === 'NotVisibleYet' && secondsStill(run) < PROPAGATION_SECONDS;
        if (isEarly) return pending('AWS to see what was just made', 3);
        throw error;
      }
    },
    /** `decide` has it deleted once its nodes are drained, so here it is only waited for. */
    async remove(scope, { name }) {
      const live = await observeAnyUnit(scope, { type, name, key: '' });
      if (!live || !isOwnedBy(live.tags, scope.owner)) return 'missing';
      return live.deleting ? 'deleting' : 'standing';
    },
  };
}

export const managedNodeGroups: Kind = unitsOfType('managed');
export const autoScalingGroups: Kind = unitsOfType('self-managed');
