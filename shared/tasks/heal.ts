import { connect } from '../aws/clients.ts';
import { classify, unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { scopeFor } from '../group/inventory.ts';
import { checkUp } from '../health/checkup.ts';
import { announceSickness, recordHealth } from '../health/tell.ts';
import { advanceNodes } from '../nodes/execute.ts';
import { isTerminated } from '../nodes/ledger.ts';
import type { Decision } from '../nodes/model.ts';
import { heldIn, idsOf, nodesOf } from '../nodes/model.ts';
import { type LiveNode, type Observation, observe } from '../nodes/observe.ts';
import { isStatusCheck, readEc2Troubles } from '../resources/instance-status.ts';
import { claimHealer, type HealerState, PROMPT_SECONDS, startHealer } from '../runs/healer.ts';
import { secondsSince } from '../runs/pace.ts';
import { MAX_POLLS } from '../runs/perform.ts';
import { isCurrent, Overtaken, type Run, save } from '../runs/run.ts';
import type { Failure } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { isSame } from '../spec/is-same.ts';
import { loadPlan } from '../store/group-items.ts';
import { healthOf, type RunRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import { type Disruption, isHealers, type Ledger } from '../store/ledger.ts';

/** A warning gives two minutes. */
const URGENT_SECONDS = 130;
/** The execution then fails, which rings an alarm, and another takes over. */
const GIVE_UP_SECONDS = 30 * 60;

const ownOf = ({ disruptions }: Pick<Ledger, 'disruptions'>): Record<string, Disruption> =>
  Object.fromEntries(Object.entries(disruptions).filter(([, known]) => isHealers(known)));

/** Evictions that a budget refuses are asked for again at once while AWS will not wait. A job may take days. */
function secondsFor({ reason, phase, since, backAt, beatAt }: Disruption, isDraining: boolean): number {
  const waited = secondsSince(since);
  if (phase.startsWith('terminat') || reason === 'at-risk') return 60;
  if (phase === 'rebooting') return backAt ? 60 : 20;
  if (reason === 'repair') return Math.min(120, Math.max(5, waited / 10));
  if (!isDraining && beatAt === undefined) return 30;
  return waited < URGENT_SECONDS ? PROMPT_SECONDS : 10;
}

function pollSeconds({ ledger, draining }: Decision, { unreachable }: Observation): number {
  const waits = Object.entries(ownOf(ledger)).map(([id, known]) =>
    secondsFor(known, Boolean(unreachable) || idsOf(draining).includes(id)),
  );
  return Math.ceil(waits.length > 0 ? Math.min(...waits) : 1);
}

/** Gives the seconds until the next poll, unless there is to be none. */
async function poll(run: Run): Promise<number | undefined> {
  const { host, record } = run;
  const plan = await loadPlan(host, record, record.inventory.planId);
  if (!plan) {
    await save(run, (newest) => Object.assign(newest, { healer: undefined }));
    return undefined;
  }
  const scope = scopeFor(connect(host, addressOf(record.id), 'write', 'nodeyard health'), record, plan);
  const look = (fresh: boolean) => observe(scope, record, { plan, fresh, bearsBusy: true });
  const glance = await look(false);
  // An instance with no node is let go undrained, so every name is tried first.
  const isNodeless = ({ kube, instanceId }: LiveNode) => !kube && !isTerminated(record, instanceId, Date.now());
  const warned = nodesOf(glance.units).filter(
    ({ instanceId }) => record.disruptions[instanceId]?.reason === 'interruption',
  );
  const observed =
    !glance.unreachable && [...warned, ...heldIn(glance.units)].some(isNodeless) ? await look(true) : glance;
  // New failures of EC2's checks are the sweep's to find. This sees whether a reboot has ended the known ones.
  const failing = idsOf(nodesOf(observed.units)).filter((id) =>
    isStatusCheck(healthOf(record).sick[id]?.condition ?? ''),
  );
  const troubles = await unlessFailed(readEc2Troubles(scope.aws, failing));
  const checkup = await checkUp(host, record, plan, observed, { troubles });

  const decision = await advanceNodes(run, scope, checkup.goal, observed);
  await announceSickness(host, record, checkup);
  let seconds: number | undefined;
  await save(run, (newest) => {
    recordHealth(newest, checkup.health);
    // An event that has come during this poll counts on the next.
    const hasNews = !isSame(ownOf(newest), ownOf(decision.ledger));
    seconds = hasNews ? 1 : decision.next === 'done' ? undefined : pollSeconds(decision, observed);
    restFor(newest, run, seconds);
  });
  return seconds;
}

function restFor(record: RunRecord, { execution }: Run, seconds: number | undefined): void {
  record.healer = seconds === undefined ? undefined : { execution, dueAt: Date.now() + seconds * 1000 };
}

/** One poll of a group's healer. What AWS or the cluster refuses is told to `onFailure`, and tried again. */
export async function heal(
  host: Host,
  state: HealerState,
  onFailure: (failure: Failure) => void,
): Promise<HealerState> {
  const { groupId, execution, polls = 0, failingSince = Date.now() } = state;
  const done = { groupId, execution, outcome: 'done', waitSeconds: 0 } as const;
  const again = (waitSeconds?: number) =>
    waitSeconds ? ({ ...done, outcome: 'pending', polls: polls + 1, waitSeconds } as const) : done;
  const record = await getGroup(host, groupId);
  const run = record && { host, execution, generation: 0, record, isHealer: true };
  if (!run || !isCurrent(run, record)) return done;
  try {
    if (polls < MAX_POLLS) return again(await poll(run));
    await save(run, (newest) => claimHealer(newest));
    await startHealer(host, run.record);
    return done;
  } catch (error) {
    if (error instanceof Overtaken) return done;
    const failure = classify(error);
    if (!failure) throw error;
    onFailure(failure);
    const failing = secondsSince(failingSince);
    if (failing > GIVE_UP_SECONDS) throw error;
    return { ...again(failing < URGENT_SECONDS ? PROMPT_SECONDS : 30), failingSince };
  }
}
