import pMap from 'p-map';
import { countPods, evictPods, surveyPods } from '../kube/drain.ts';
import { cordon, taintRetiring, uncordon } from '../kube/nodes.ts';
import type { DrainProgress } from '../kube/types.ts';
import { answerHook } from '../resources/drain-hook.ts';
import { rebootInstance } from '../resources/instances.ts';
import { isInStandby } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import type { Run } from '../runs/run.ts';
import { save } from '../runs/run.ts';
import { getGroup } from '../store/groups.ts';
import type { Ledger } from '../store/ledger.ts';
import { isHealers } from '../store/ledger.ts';
import { changeUnit, type Poll } from './change-unit.ts';
import { decide, isForced } from './decide.ts';
import { findNodes } from './find-nodes.ts';
import { mergeDisruptions } from './ledger.ts';
import type { Action, Decision, Goal, NodeAction, UnitAction } from './model.ts';
import { heldIn, idsOf, nodesOf } from './model.ts';
import type { LiveNode, Observation } from './observe.ts';
import { readPurchases } from './purchases.ts';
import { reportNodes } from './report.ts';

const NODES_AT_ONCE = { concurrency: 16 };

interface ObservedPoll extends Poll {
  observed: Observation;
  /** The disruptions as this poll found them, or last stored them. */
  stored: Ledger['disruptions'];
}

/** A run, its group's healer and AWS's events all write disruptions, so each stores only those that it has changed. */
async function store(poll: ObservedPoll, { disruptions, sizes, protections, repairs }: Ledger): Promise<void> {
  await save(poll.run, (record) => {
    record.disruptions = mergeDisruptions(poll.stored, disruptions, record.disruptions);
    Object.assign(record, poll.goal.mode === 'heal' ? { repairs } : { sizes, protections });
  });
  poll.stored = structuredClone(disruptions);
}

/** What it learns of the node goes into the observation, for the next decision. */
async function actOnNode(
  { run, scope, goal, observed: { cluster, units } }: ObservedPoll,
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
async function findLateNodes({ scope, observed }: ObservedPoll, nodes: LiveNode[]): Promise<void> {
  const unregistered = nodes.filter(({ kube, inService }) => !kube && inService);
  if (unregistered.length === 0 || observed.unreachable) return;
  const kubeNodes = await findNodes(scope, idsOf(unregistered), { isThorough: true });
  for (const node of unregistered) {
    node.kube = kubeNodes.get(node.instanceId);
    if (node.kube) node.health = node.kube.ready ? 'usable' : 'unusable';
  }
}

/** What is undone goes first, then the ledger, then the rest. So a crash leaves nothing that is not on record. */
async function execute(poll: ObservedPoll, { actions, ledger, next }: Decision): Promise<void> {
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
