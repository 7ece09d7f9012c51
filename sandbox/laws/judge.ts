import { channel } from 'node:diagnostics_channel';
import { statusOf } from '../../shared/group/status.ts';
import type { Submitted } from '../../shared/spec/api.ts';
import { addressOf } from '../../shared/spec/group-id.ts';
import type { Spec } from '../../shared/spec/request/node-group.ts';
import { groupIn } from '../../shared/store/groups.ts';
import { memberOf } from '../aws/autoscaling/holding.ts';
import { capacityOf, liveMembersOf } from '../aws/autoscaling/members.ts';
import type { CallContext } from '../aws/context.ts';
import { onTermination } from '../aws/ec2/termination.ts';
import { groupIdOf, groupIdOfAsg, viewGroup } from '../aws/group-view.ts';
import { onStrike } from '../aws/incidents/strikes.ts';
import { lagOf } from '../aws/lag.ts';
import type { SimulatedAws } from '../aws/simulated-aws.ts';
import type { Caller } from '../aws/state/identity.ts';
import { own } from '../aws/state/wire.ts';
import type { Item } from '../engine/dynamodb.ts';
import type { EngineOptions } from '../engine/engine.ts';
import type { SavedExecution } from '../engine/execution.ts';
import { judgeEnding } from './ending.ts';
import type { Asked, Episode, Finding } from './episode.ts';
import { addMove, addRequest, beginEpisode } from './episode.ts';
import { drainsFirst, judgeRelease, judgeRepair } from './healing.ts';
import { isNearReclaim, judgeTaking } from './taking.ts';

/** Each breach is published here as a sentence. The judge sits only while somebody listens. */
export const breaches = channel('nodeyard:breach');

interface Case {
  last?: Asked;
  /** The request that last ended well. */
  goodSpec?: Spec;
  episode?: Episode;
  /** The last episode, if it failed. */
  unfinished?: Episode;
  /** The last times that others resized the group or took a node from it. */
  moves: { at: number; change: number }[];
  /** Some request of its has. */
  asksForRepair?: boolean;
  /** The execution that holds the group. */
  execution?: string;
}

export interface Judge {
  onChange: NonNullable<EngineOptions['onChange']>;
  onAnswer(body: string): void;
  onEvent(event: object): void;
  onMetric(name: string): void;
}

const isPipeline = ({ sessionName = '' }: Caller): boolean => sessionName.startsWith('nodeyard-');

function askedIn(item: Item | undefined): (Asked & { execution?: string }) | undefined {
  if (item?.sk?.S !== 'group') return undefined;
  const record = groupIn(item as never);
  const { spec, request, resize } = record.desired;
  return {
    spec,
    action: request.action,
    force: request.force,
    size: resize,
    status: statusOf(record),
    execution: record.owner?.execution,
  };
}

/** Watches a simulation for the laws of docs/architecture.md. What happened, it learns from AWS and the cluster alone. */
export function createJudge(aws: SimulatedAws, saved: Record<string, Item> = {}): Judge {
  const cases = new Map<string, Case>();
  const terminated = new Set<string>();
  const warned = new Set<string>();
  /** The ASGs that others have left with more or less than their desired size, so that they scale in on their word. */
  const unsettledByOthers = new Set<string>();
  const dueToFail = new Set<string>();
  let failuresUncounted = 0;

  const report = (id: string, findings: Finding[], subject = id) => {
    for (const [law, detail] of findings) breaches.publish(`${law}: ${subject}: ${detail}`);
  };
  const contextFor = (id: string) => aws.contextOf(addressOf(id));

  function noteMove(id: string, change: number, now: number): void {
    const known = cases.get(id);
    const episode = known?.episode ?? known?.unfinished;
    if (known) known.moves = [...known.moves.slice(-10), { at: now, change }];
    if (episode) addMove(episode, change, now);
  }

  function onRequest(id: string, known: Case, asked: Asked): void {
    const context = contextFor(id);
    known.episode ??= beginEpisode(context, viewGroup(context, id), known.goodSpec, known.unfinished);
    addRequest(known.episode, asked, known.last);
    // A move that reads do not show yet may count as coming after the request, or be taken for the pipeline's own.
    for (const { at, change } of known.moves.filter((move) => context.now <= move.at + lagOf(context))) {
      for (const sign of [1, -1]) addMove(known.episode, sign * change, at);
    }
  }

  function onRest(id: string, known: Case, episode: Episode, asked: Asked): void {
    // What an adopted group's earlier owner left half done is not the pipeline's doing.
    const isFoundMidway =
      asked.action === 'adopt' && asked.status.problems.some(({ code }) => code === 'ReplacementUnfinished');
    if (!isFoundMidway) report(id, judgeEnding(contextFor(id), episode, asked, warned));
    const { state, problems } = asked.status;
    const hasFailed = state === 'Degraded' || state === 'Failed';
    const runsItsRequest =
      !hasFailed &&
      !isFoundMidway &&
      problems.every(({ code }) => code !== 'ChangeNotMade' && code !== 'UpgradeWaiting');
    if (runsItsRequest) known.goodSpec = state === 'Deleted' || state === 'Released' ? undefined : asked.spec;
    Object.assign(known, { episode: undefined, unfinished: runsItsRequest ? undefined : episode });
    // A group may be adopted in poor health.
    const isAsAsked =
      asked.action === 'wake' || (asked.action === 'adopt' && asked.status.cause?.code !== 'TransferUnfinished');
    if (hasFailed && !isAsAsked && known.execution) dueToFail.add(known.execution);
  }

  function onGroup(asked: Asked, execution: string | undefined): void {
    const { id, generation, observedGeneration } = asked.status;
    const known = cases.get(id) ?? { moves: [] };
    cases.set(id, known);
    if (generation > (known.last?.status.generation ?? 0)) onRequest(id, known, asked);
    if (known.episode && !execution && observedGeneration === generation) onRest(id, known, known.episode, asked);
    Object.assign(known, {
      last: asked,
      execution,
      asksForRepair: known.asksForRepair || Boolean(asked.spec.nodeRepair),
    });
  }

  function onExecution({ name, status, error }: SavedExecution): void {
    if (status === 'RUNNING' || !dueToFail.delete(name)) return;
    if (status === 'SUCCEEDED') report(name, [['Tell the truth', 'its request failed, and the execution succeeded']]);
    else if (error === 'RequestFailed' && --failuresUncounted < 0) {
      report(name, [['Tell the truth', 'its request failed, and no metric says so']]);
    }
  }

  for (const asked of Object.values(saved).flatMap((item) => askedIn(item) ?? [])) {
    const { id, state, settled } = asked.status;
    const context = contextFor(id);
    const open = { ...beginEpisode(context, viewGroup(context, id)), requests: [asked], isDisturbed: true };
    // What went before is not known, so nothing is held against the size of a group that was in the middle of it.
    const midway = { ...open, size: { low: 0, high: Infinity }, sizes: { low: 0, high: Infinity } };
    const standing =
      state === 'Ready'
        ? { goodSpec: asked.spec }
        : settled && !asked.execution
          ? { unfinished: midway }
          : { episode: midway };
    cases.set(id, {
      last: asked,
      execution: asked.execution,
      asksForRepair: Boolean(asked.spec.nodeRepair),
      moves: [],
      ...standing,
    });
  }

  onTermination(aws.contextOf().cloud, (context, instance, by) => {
    const { InstanceId, groupName = '' } = instance;
    const id = groupIdOf(instance) ?? '';
    const episode = cases.get(id)?.episode;
    const caller = (context as Partial<CallContext>).caller;
    const isOthers =
      by === 'ec2' ||
      by === 'incident' ||
      warned.has(InstanceId) ||
      (caller && !isPipeline(caller)) ||
      (by === 'scale-in' && (unsettledByOthers.has(groupName) || isNearReclaim(context, instance)));
    if (by === 'call' && !isOthers) terminated.add(InstanceId);
    if (!isOthers) {
      if (episode) report(id, judgeTaking(context, episode, instance, by), `${id}, ending ${InstanceId} by ${by}`);
      else if (by === 'call')
        report(id, judgeRepair(context, instance, Boolean(cases.get(id)?.asksForRepair), 'ended'));
      else if (by === 'scale-in' && instance.node && cases.has(id))
        report(id, [['Drain first', `its ASG ended ${InstanceId} after the run`]]);
      if (instance.fault) noteMove(id, 0, context.now);
      return;
    }
    unsettledByOthers.add(groupName);
    const weight = context.region.autoScalingGroups[groupName]?.members[InstanceId]?.weight ?? 1;
    noteMove(id, 0, context.now);
    if (instance.node) episode?.losses.push({ at: context.now, weight });
  });

  onStrike(aws.contextOf().cloud, (context, instance, { kind }) => {
    const id = groupIdOf(instance) ?? '';
    const weight = memberOf(context, instance)?.weight ?? 1;
    noteMove(id, kind === 'scale-in' ? -weight : 0, context.now);
    if (kind !== 'retirement') cases.get(id)?.episode?.losses.push({ at: context.now, weight });
  });

  aws.intercept(async (call, proceed) => {
    if (!call.isWrite || call.service !== 'autoscaling') return proceed();
    const context = aws.contextOf(call);
    const instanceId = `${call.input.InstanceId}`;
    const name = `${call.input.AutoScalingGroupName ?? own(context.region.instances, instanceId)?.groupName}`;
    const asg = own(context.region.autoScalingGroups, name);
    const id = asg && groupIdOfAsg(context, asg);
    if (!asg || !id) return proceed();

    const before = asg.DesiredCapacity;
    if (isPipeline(call.caller)) {
      const held = call.operation === 'CompleteLifecycleAction' && own(context.region.instances, instanceId);
      const last = cases.get(id)?.last;
      if (held && last && !terminated.has(instanceId)) report(id, judgeRelease(context, held, last));
      if (call.operation === 'TerminateInstanceInAutoScalingGroup' && terminated.has(instanceId))
        report(id, [['Once', `${instanceId} is terminated again`]]);
      if (capacityOf(liveMembersOf(context, asg)) === before) unsettledByOthers.delete(name);
      return proceed();
    }
    const answer = await proceed();
    unsettledByOthers.add(name);
    noteMove(id, asg.DesiredCapacity - before, context.now);
    return answer;
  });

  aws.intercept((call, proceed) => {
    if (call.operation !== 'RebootInstances' || !isPipeline(call.caller)) return proceed();
    const context = aws.contextOf(call);
    for (const instance of (call.input.InstanceIds as string[]).flatMap(
      (one) => own(context.region.instances, one) ?? [],
    )) {
      const id = groupIdOf(instance) ?? '';
      const { episode, asksForRepair = false } = cases.get(id) ?? {};
      // The SDK repeats a call whose answer was lost.
      if (context.now < (instance.rebootedAt ?? 0)) continue;
      if (!episode) report(id, judgeRepair(context, instance, asksForRepair, 'rebooted'));
      else if (!episode.requests.some(({ force }) => force)) report(id, drainsFirst(context, instance, 'rebooted'));
    }
    return proceed();
  });

  return {
    onChange(collection, _key, value) {
      if (collection === 'executions') return onExecution(value as SavedExecution);
      const asked = askedIn(value as Item);
      if (asked) onGroup(asked, asked.execution);
    },
    onAnswer(body) {
      const { outcome, status, preview }: Partial<Submitted> = body.startsWith('{"outcome"') ? JSON.parse(body) : {};
      const episode = outcome === 'accepted' && cases.get(status?.id ?? '')?.episode;
      if (!episode || !preview) return;
      episode.shown = preview.changes.reduce(
        (sum, { nodesReplaced = 0, nodesRemoved = 0 }) => sum + nodesReplaced + nodesRemoved,
        0,
      );
      episode.isMending = preview.problems.some(({ code }) => /^(Template|Asg|Role)Deleted$/.test(code));
      // The size of a managed group outlives its ASG, in EKS.
      if (preview.problems.some(({ code }) => code === 'AsgDeleted'))
        addMove(episode, preview.nodes.desired - episode.size.low, 0);
    },
    onEvent(event) {
      const instanceId = (event as { detail?: Record<string, unknown> }).detail?.['instance-id'];
      if (typeof instanceId === 'string') warned.add(instanceId);
    },
    onMetric(name) {
      if (name === 'Failures') failuresUncounted++;
    },
  };
}
