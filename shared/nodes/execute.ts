import pMap from 'p-map';
import { classify } from '../aws/errors.ts';
import { removeUnit } from '../group/kinds/units.ts';
import { refOf } from '../group/units.ts';
import { countPods, evictPods, surveyPods } from '../kube/drain.ts';
import { cordon, taintRetiring, uncordon } from '../kube/nodes.ts';
import type { DrainProgress } from '../kube/types.ts';
import { discoveryTags } from '../plan/units/autoscaler.ts';
import { retagAsg } from '../resources/asg-tags.ts';
import { growAsg, protectInstances, resizeAsg } from '../resources/auto-scaling-group.ts';
import { answerHook } from '../resources/drain-hook.ts';
import { rebootInstance } from '../resources/instances.ts';
import { healthIssue } from '../resources/launch-failures.ts';
import { isInStandby, isUpdatable } from '../resources/live-unit.ts';
import { setBounds, updateVersion } from '../resources/managed-node-group.ts';
import type { Scope } from '../resources/scope.ts';
import { terminateInstance } from '../resources/termination.ts';
import type { Run } from '../runs/run.ts';
import { save, saveUnit } from '../runs/run.ts';
import { Failure, failureFrom } from '../spec/errors.ts';
import { getGroup } from '../store/groups.ts';
import type { Ledger } from '../store/ledger.ts';
import { isHealers } from '../store/ledger.ts';
import { decide, isForced } from './decide.ts';
import { askEks } from './eks-updates.ts';
import { findNodes } from './find-nodes.ts';
import { acknowledge, mergeDisruptions } from './ledger.ts';
import type { Action, Decision, Goal, NodeAction, UnitAction } from './model.ts';
import { heldIn, idsOf, nodesOf } from './model.ts';
import type { LiveNode, LiveNodeUnit, Observation } from './observe.ts';
import { readPurchases } from './purchases.ts';
import { reportNodes } from './report.ts';

const NODES_AT_ONCE = { concurrency: 16 };

/** One poll of a group: what it is to become, and what was seen of it. */
interface Poll {
  run: Run;
  scope: Scope;
  goal: Goal;
  observed: Observation;
  /** The disruptions as this poll found them, or last stored them. */
  stored: Ledger['disruptions'];
}

/** A run, its group's healer and AWS's events all write disruptions, so each stores only those that it has changed. */
async function store(poll: Poll, { disruptions, sizes, protections, repairs }: Ledger): Promise<void> {
  await save(poll.run, (record) => {
    record.disruptions = mergeDisruptions(poll.stored, disruptions, record.disruptions);
    Object.assign(record, poll.goal.mode === 'heal' ? { repairs } : { sizes, protections });
  });
  poll.stored = structuredClone(disruptions);
}

/** What it learns of the node goes into the observation, for the next decision. */
async function actOnNode(
  { run, scope, goal, observed: { cluster, units } }: Poll,
  node: LiveNode,
  action: NodeAction,
): Promise<void> {
  const name = node.kube?.name;
  // A pod that is to end in any case is better evicted than killed, and one on a dead node would hold it for ever.
  const { reason } = run.record.disruptions[node.instanceId] ?? {};
  const spares = node.kube?.ready && goal.mode !== 'vacate' && reason !== 'interruption' && !isForced(goal, reason);
  const pods = async (evicts: boolean, isDryRun = false): Promise<DrainProgress> => {
    if (name && evicts) return evictPods(cluster, name, { isDryRun, spares });
    if (name && isDryRun) return surveyPods(cluster, name);
    return { remaining: name ? await countPods(cluster, name) : 0, blocked: [] };
  };
  if (action.type === 'inspect') node.pods = await pods(goal.mode === 'halt', true);
  else if (action.type === 'reboot') await rebootInstance(scope, node.instanceId);
  else if (action.type === 'heartbeat' || action.type === 'release') {
    const unit = units.find(({ nodes, held = [] }) => nodes.includes(node) || held.includes(node));
    await answerHook(scope.aws, action.type, unit?.name ?? '', node.instanceId);
  } else if (action.type === 'drain') node.drain = await pods(action.evicts);
  else {
    const mark = action.type !== 'cordon' ? uncordon : action.evicts ? cordon : taintRetiring;
    if (name) await mark(cluster, name);
    node.isCordoned = action.type === 'cordon';
  }
}

/** A node may have registered since the poll began, and an instance with no node is terminated without a drain. */
async function findLateNodes({ scope, observed }: Poll, nodes: LiveNode[]): Promise<void> {
  const unregistered = nodes.filter(({ kube, inService }) => !kube && inService);
  if (unregistered.length === 0 || observed.unreachable) return;
  const kubeNodes = await findNodes(scope, idsOf(unregistered), { isThorough: true });
  for (const node of unregistered) {
    node.kube = kubeNodes.get(node.instanceId);
    if (node.kube) node.health = node.kube.ready ? 'usable' : 'unusable';
  }
}

/** With equal weights, protection only guards against stale reads, so a role without that right can do without. */
async function protect(
  { scope, goal }: Poll,
  { name, live }: LiveNodeUnit,
  instanceIds: string[],
  isOn: boolean,
): Promise<void> {
  if (!isOn && live.asg?.NewInstancesProtectedFromScaleIn) return;
  await protectInstances(scope, live.asg?.AutoScalingGroupName ?? '', instanceIds, isOn).catch((error) => {
    if (classify(error)?.name !== 'Denied' || (isOn && goal.planned[name]?.hasMixedWeights)) throw error;
  });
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

async function actOnUnit(
  poll: Poll,
  unit: LiveNodeUnit,
  action: Exclude<UnitAction, { type: 'terminate' }>,
): Promise<void> {
  const { run, scope, goal } = poll;
  const { live, planned } = unit;
  const asgName = live.asg?.AutoScalingGroupName ?? '';
  switch (action.type) {
    case 'protect':
    case 'unprotect':
      return protect(poll, unit, action.instanceIds, action.type === 'protect');
    case 'bound':
      await setBounds(scope, live, action, goal.leaving.includes(unit.name));
      unit.size = { ...unit.size, min: action.min, max: action.max };
      return;
    case 'grow':
      return growAsg(scope, asgName, action.desired, unit.size.min);
    case 'cut':
      return resizeAsg(scope, asgName, { desired: action.desired });
    case 'hide': {
      const withdrawn = new Set(Object.keys(discoveryTags(scope.cluster.name)).map((key) => `tag ${key}`));
      // A request that takes the unit back must not believe a read that still shows the tags.
      if (live.asg?.Tags?.some(({ Key }) => withdrawn.has(`tag ${Key}`)))
        await saveUnit(run, live, { configured: { at: Date.now() } });
      return live.asg && retagAsg({ ...scope, withdrawn }, live.asg);
    }
    case 'delete':
      return deleteUnit(poll, unit);
    case 'update': {
      if (planned?.type !== 'managed' || !isUpdatable(live)) return;
      const options = { templateVersion: refOf(run.record, live)?.template?.version ?? 1, force: Boolean(goal.force) };
      await askEks(run, live, () => updateVersion(scope, live.nodegroup ?? {}, planned, options));
      unit.state = 'updating';
    }
  }
}

/** Carries out a unit's actions in order. It stops where the unit has moved on, since the rest was decided for another. */
async function changeUnit(poll: Poll, unit: LiveNodeUnit, actions: UnitAction[], ledger: Ledger): Promise<void> {
  const from = unit.size.desired;
  let answered = 0;
  let isInDoubt = false;
  try {
    for (const action of actions) {
      if (action.type !== 'terminate') await actOnUnit(poll, unit, action);
      else if (!(await terminateInstance(poll.scope, action.instanceId, action.decrement > 0))) break;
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

/** What is undone goes first, then the ledger, then the rest. So a crash leaves nothing that is not on record. */
async function execute(poll: Poll, { actions, ledger, next }: Decision): Promise<void> {
  const { run, observed } = poll;
  const nodes = new Map([...nodesOf(observed.units), ...heldIn(observed.units)].map((node) => [node.instanceId, node]));
  const ofType = (...types: Action['type'][]) => actions.filter(({ type }) => types.includes(type));
  const onNodes = (some: Action[]) =>
    pMap(
      some as NodeAction[],
      (action) => actOnNode(poll, nodes.get(action.instanceId) as LiveNode, action),
      NODES_AT_ONCE,
    );
  const onUnits = async (some: Action[]) => {
    for (const unit of observed.units) {
      await changeUnit(
        poll,
        unit,
        some.filter((action): action is UnitAction => 'unit' in action && action.unit === unit.name),
        ledger,
      );
    }
  };

  const uncordons = ofType('uncordon') as NodeAction[];
  const newest = uncordons.length > 0 ? await getGroup(run.host, run.record.id) : undefined;
  const isTakenSince = ({ instanceId }: NodeAction) =>
    isHealers(newest?.disruptions[instanceId]) &&
    newest.disruptions[instanceId]?.reason !== poll.stored[instanceId]?.reason;
  await onNodes(uncordons.filter((action) => !isTakenSince(action)));
  await onUnits(ofType('unprotect'));

  const cordons = ofType('cordon') as NodeAction[];
  if (next !== 'again' || ofType('cordon', 'reboot').length > 0) await store(poll, ledger);
  await onNodes(ofType('heartbeat', 'release'));
  await findLateNodes(
    poll,
    cordons.map(({ instanceId }) => nodes.get(instanceId) as LiveNode),
  );
  await onNodes(cordons);
  const inspected = (ofType('inspect') as NodeAction[]).map(({ instanceId }) => nodes.get(instanceId) as LiveNode);
  await readPurchases(poll.scope, inspected);
  await onNodes(ofType('inspect', 'drain', 'reboot'));
  if (next === 'again') return;
  try {
    await onUnits(actions.filter(({ type }) => type !== 'unprotect'));
  } finally {
    await store(poll, ledger);
  }
}

/** An instance that was put into Standby is no longer among its unit's nodes, so no decision would give it back. */
async function uncordonStandby(
  { record }: Run,
  scope: Scope,
  { units, cluster, unreachable }: Observation,
): Promise<void> {
  const aside = units.flatMap(({ live }) =>
    live.instances.filter(isInStandby).map(({ InstanceId = '' }) => InstanceId),
  );
  const inHand = unreachable ? [] : aside.filter((id) => record.disruptions[id]);
  const found = await findNodes(scope, inHand);
  for (const node of inHand.flatMap((id) => found.get(id) ?? [])) if (node.retiring) await uncordon(cluster, node.name);
}

/** Takes the nodes one step towards the goal. This is the only place that cordons, resizes or terminates for a run. */
export async function advanceNodes(run: Run, scope: Scope, goal: Goal, observed: Observation): Promise<Decision> {
  await uncordonStandby(run, scope, observed);
  const { disruptions, sizes, protections, repairs } = run.record;
  const poll = { run, scope, goal, observed, stored: structuredClone(disruptions) };
  let ledger: Ledger = { disruptions, sizes, protections, repairs };
  for (;;) {
    const decision = decide(goal, observed, ledger, Date.now());
    await execute(poll, decision);
    if (goal.mode !== 'heal' && decision.actions.some(({ type }) => type === 'uncordon'))
      await reportNodes(run, observed);
    if (decision.next !== 'again') return decision;
    ledger = decision.ledger;
  }
}
