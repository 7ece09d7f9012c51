import type { Host } from '../aws/host.ts';
import { isFrozen } from '../group/freeze.ts';
import { isTerminated } from '../nodes/ledger.ts';
import type { Goal, RepairOrder } from '../nodes/model.ts';
import { nodesOf } from '../nodes/model.ts';
import type { Observation } from '../nodes/observe.ts';
import type { Ec2Troubles } from '../resources/instance-status.ts';
import type { StoredPlan } from '../store/group-items.ts';
import type { Health, RunRecord, Sickness } from '../store/group-record.ts';
import { healthOf } from '../store/group-record.ts';
import { remedyFor } from './remedies.ts';
import { sicknessOf } from './sickness.ts';
import { isTooSick, repairsAtOnce, triage, type Ward } from './triage.ts';

/** Keeps the group's item, and the event, within their sizes. */
const MOST_LISTED = 100;

/** Which of a group's nodes are sick, and the goal that follows for its healer. */
export interface Checkup {
  health: Omit<Health, 'retiring'>;
  goal: Goal;
}

/** What has been read beside the group's own nodes. For what has not, the record's last word holds. */
export interface Surroundings {
  troubles?: Ec2Troubles;
  isClusterSick?: boolean;
}

async function whyStopped(
  host: Host,
  { size, settings }: Ward,
  sick: number,
  isClusterSick?: boolean,
): Promise<string | undefined> {
  if (isTooSick(sick, size, settings))
    return `${sick} of the group's ${size} nodes are sick, so the cause is hardly in each`;
  if (isClusterSick) return "most of the cluster's nodes are not Ready";
  return (await isFrozen(host)) ? 'the installation is frozen' : undefined;
}

/** It writes nothing. */
export async function checkUp(
  host: Host,
  record: RunRecord,
  plan: StoredPlan,
  observed: Observation,
  { troubles, isClusterSick = record.health?.isClusterSick }: Surroundings = {},
): Promise<Checkup> {
  const now = Date.now();
  const { sick: known, sickCount, stoppedAt } = healthOf(record);
  const { nodeRepair } = plan.request ?? {};
  const settings = nodeRepair === true ? {} : nodeRepair || undefined;
  const nodes = nodesOf(observed.units);
  const ward: Ward = { record, settings, size: nodes.length, stoppedAt, now };
  const repairs: Record<string, RepairOrder> = {};
  const goal: Goal = {
    mode: 'heal',
    planned: {},
    leaving: [],
    policy: plan.policy,
    batch: repairsAtOnce(ward),
    repairs,
  };

  const look = { plan, nodes, troubles, settings, now };
  const found = observed.units.flatMap((unit) =>
    unit.nodes.flatMap((node) => {
      const { instanceId } = node;
      const { reason, phase } = record.disruptions[instanceId] ?? {};
      if (reason === 'interruption' || isTerminated(record, instanceId, now)) return [];
      const fault = sicknessOf(look, node, known[instanceId]);
      // A node that is rebooting is as sick as it was, until its repair has been judged.
      const listed = phase === 'rebooting' || (observed.unreachable && !fault) ? known[instanceId] : fault;
      return listed ? { unit, node, fault, listed } : [];
    }),
  );
  if (found.length === 0) return { goal, health: { sick: {}, sickCount: observed.unreachable ? sickCount : 0 } };

  // A monitor that has failed on every node must not stop the repair of one that is dead.
  const serious = found.filter(
    ({ listed }) => listed.condition === 'Ready' || remedyFor(listed, settings).action !== 'NoAction',
  );
  ward.stop = observed.unreachable
    ? 'the cluster cannot be asked'
    : settings && (await whyStopped(host, ward, serious.length, isClusterSick));
  // When an outage ends, the last nodes to recover must not be taken for faulty ones.
  if (ward.stop) ward.stoppedAt = now;
  const sick = found.map(({ unit, node, fault, listed }): [string, Sickness] => {
    const { order, repair } = triage(ward, unit, node, fault ?? listed);
    if (order && fault) repairs[node.instanceId] = order;
    const { condition, reason, since } = listed;
    const isRebooted = record.disruptions[node.instanceId]?.phase === 'rebooting';
    const name = node.kube?.name ?? known[node.instanceId]?.name;
    return [
      node.instanceId,
      {
        name,
        condition,
        reason,
        since,
        repair: isRebooted ? 'Rebooted, and watched to see whether that has helped.' : repair,
      },
    ];
  });
  const longestFirst = sick.sort(([, a], [, b]) => a.since - b.since).slice(0, MOST_LISTED);
  return {
    goal,
    health: {
      sick: Object.fromEntries(longestFirst),
      sickCount: found.length,
      stoppedAt: ward.stoppedAt,
      isClusterSick,
    },
  };
}
