import { classify } from '../aws/errors.ts';
import { removeUnit } from '../group/kinds/units.ts';
import { refOf } from '../group/units.ts';
import { discoveryTags } from '../plan/units/autoscaler.ts';
import { retagAsg } from '../resources/asg-tags.ts';
import { growAsg, protectInstances, resizeAsg } from '../resources/auto-scaling-group.ts';
import { healthIssue } from '../resources/launch-failures.ts';
import { isInStandby, isUpdatable } from '../resources/live-unit.ts';
import { setBounds, updateVersion } from '../resources/managed-node-group.ts';
import type { Scope } from '../resources/scope.ts';
import { terminateInstance } from '../resources/termination.ts';
import type { Run } from '../runs/run.ts';
import { saveUnit } from '../runs/run.ts';
import { Failure, failureFrom } from '../spec/errors.ts';
import type { Ledger } from '../store/ledger.ts';
import { askEks } from './eks-updates.ts';
import { acknowledge } from './ledger.ts';
import type { Goal, UnitAction } from './model.ts';
import { idsOf } from './model.ts';
import type { LiveNodeUnit } from './observe.ts';

/** One poll of a group, and what the group is to become. */
export interface Poll {
  run: Run;
  scope: Scope;
  goal: Goal;
}

/** With equal weights, protection only guards against stale reads, so a role without that right can do without. */
async function protect(
  { scope, goal }: Poll,
  { name, live }: LiveNodeUnit,
  instanceIds: string[],
  isOn: boolean,
): Promise<boolean> {
  if (!isOn && live.asg?.NewInstancesProtectedFromScaleIn) return true;
  return protectInstances(scope, live.asg?.AutoScalingGroupName ?? '', instanceIds, isOn).catch((error) => {
    if (classify(error)?.name !== 'Denied' || (isOn && goal.planned[name]?.hasMixedWeights)) throw error;
    return true;
  });
}

/**
 * To terminate an instance that others have just scaled in lowers the size twice, and a read may not show that yet. AWS
 * refuses at once to set such an instance's protection, so it is set to what it was.
 */
async function areStillInService(poll: Poll, unit: LiveNodeUnit, actions: UnitAction[]): Promise<boolean> {
  const ending = new Set(actions.flatMap((one) => (one.type === 'terminate' && one.decrement ? one.instanceId : [])));
  const nodes = unit.nodes.filter(({ instanceId, inService }) => inService && ending.has(instanceId));
  const idsWith = (isOn: boolean) => idsOf(nodes.filter(({ isProtected }) => isProtected === isOn));
  return (await protect(poll, unit, idsWith(true), true)) && protect(poll, unit, idsWith(false), false);
}

async function deleteUnit({ run, scope, goal }: Poll, { live }: LiveNodeUnit): Promise<void> {
  const [aside] = live.instances.filter(isInStandby);
  if (aside && !goal.force) {
    throw new Failure(
      'Conflict',
      'InstanceInStandby',
      `${aside.InstanceId} is in Standby, and would end with ${live.name}.`,
      {
        nextAction: 'Return it to service or detach it, then repeat the command. --force ends it.',
      },
    );
  }
  const wasAsked = (refOf(run.record, live)?.deletedAt ?? 0) >= run.record.desired.request.at;
  const issue = live.nodegroup?.status === 'DELETE_FAILED' && wasAsked && healthIssue(live.nodegroup.health?.issues);
  if (issue)
    throw failureFrom({ ...issue, class: 'Conflict', nextAction: 'Remove what EKS names, then repeat the command.' });
  await removeUnit(run, scope, live);
}

/** False where AWS's answer shows that the read of the unit was stale. */
async function actOnUnit(poll: Poll, unit: LiveNodeUnit, action: UnitAction): Promise<boolean> {
  const { run, scope, goal } = poll;
  const { live, planned } = unit;
  const asgName = live.asg?.AutoScalingGroupName ?? '';
  switch (action.type) {
    case 'terminate':
      return terminateInstance(scope, action.instanceId, action.decrement > 0);
    case 'protect':
      return protect(poll, unit, action.instanceIds, true);
    case 'unprotect':
      await protect(poll, unit, action.instanceIds, false);
      return true;
    case 'bound': {
      const { min, max } = action;
      if (await setBounds(scope, live, action, goal.leaving.includes(unit.name)))
        await saveUnit(run, live, { bounded: { min, max, at: Date.now() } });
      unit.size = { ...unit.size, min, max };
      return true;
    }
    case 'grow':
      await growAsg(scope, asgName, action.desired, unit.size.min);
      return true;
    case 'cut':
      await resizeAsg(scope, asgName, { desired: action.desired });
      return true;
    case 'hide': {
      const withdrawn = new Set(Object.keys(discoveryTags(scope.cluster.name)).map((key) => `tag ${key}`));
      // A request that takes the unit back must not believe a read that still shows the tags.
      if (live.asg?.Tags?.some(({ Key }) => withdrawn.has(`tag ${Key}`)))
        await saveUnit(run, live, { configured: { at: Date.now() } });
      if (live.asg) await retagAsg({ ...scope, withdrawn }, live.asg);
      return true;
    }
    case 'delete':
      await deleteUnit(poll, unit);
      return true;
    case 'update': {
      if (planned?.type !== 'managed' || !isUpdatable(live)) return true;
      const options = { templateVersion: refOf(run.record, live)?.template?.version ?? 1, force: Boolean(goal.force) };
      await askEks(run, live, () => updateVersion(scope, live.nodegroup ?? {}, planned, options));
      unit.state = 'updating';
      return true;
    }
  }
}

/** Carries out a unit's actions in order. It stops where the unit has moved on, since the rest was decided for another. */
export async function changeUnit(poll: Poll, unit: LiveNodeUnit, actions: UnitAction[], ledger: Ledger): Promise<void> {
  const from = unit.size.desired;
  let answered = 0;
  let isInDoubt = false;
  try {
    const firstToEnd = actions.find(({ type }) => type === 'terminate');
    for (const action of actions) {
      if (action === firstToEnd && !(await areStillInService(poll, unit, actions))) break;
      if (!(await actOnUnit(poll, unit, action))) break;
      answered++;
    }
  } catch (error) {
    // AWS refuses with a status below 500. After any other error the call may have taken effect, and so may half a `grow`.
    const { httpStatusCode = 500 } = (error as { $metadata?: { httpStatusCode?: number } }).$metadata ?? {};
    isInDoubt = httpStatusCode >= 500 || actions[answered]?.type === 'grow';
    throw error;
  } finally {
    acknowledge(ledger, actions, { from, answered, isInDoubt }, Date.now());
  }
}
