// Applies many groups on the virtual clock, where calls take time and Lambda has a new account's concurrency.
import { runIn } from '../../../sandbox/engine/scope.ts';
import type { Row } from '../../harness/figures.ts';
import type { Yard } from './wire.ts';

const LAMBDA_CONCURRENCY = 10;
const HUB_SERVICES = ['dynamodb', 'states', 'events'];
const MILLISECONDS = { hub: 10, member: 100 };
const CALLS_AT_ONCE = 20;
const SINGLE_REQUESTS = 100;
const FREEZE_EVERY_SECONDS = 30;

/** An invocation answers, and frees its place, only once its calls would have been made one after the other. */
function throttle(yard: Yard) {
  const { lambda, clock } = yard.engine;
  const counts = { running: 0, invoked: 0, throttled: 0 };
  const durations = new WeakMap<object, number>();
  yard.aws.intercept(({ service }, proceed) => {
    const { invocation } = yard;
    const delay = HUB_SERVICES.includes(service) ? MILLISECONDS.hub : MILLISECONDS.member;
    if (invocation) durations.set(invocation, (durations.get(invocation) ?? 0) + delay);
    return proceed();
  });

  const { invoke } = lambda;
  lambda.invoke = async (...call) => {
    counts.invoked++;
    if (counts.running >= LAMBDA_CONCURRENCY) {
      counts.throttled++;
      throw Object.assign(new Error('Rate Exceeded.'), { name: 'Lambda.TooManyRequestsException' });
    }
    counts.running++;
    const answer = invoke(...call);
    const invocation = [...lambda.running.keys()].at(-1) as object;
    // The sweeper and a fleet's rounds make their calls many at a time.
    const atOnce = /^(sweeper|fleet-)/.test(call[0]) ? CALLS_AT_ONCE : 1;
    return answer.finally(async () => {
      const milliseconds = (durations.get(invocation) ?? 0) / atOnce;
      await new Promise<void>((resolve) => runIn({ clock }, () => clock.schedule(resolve, milliseconds)));
      counts.running--;
    });
  };
  return counts;
}

/** Counts the write units of each second on each partition key of the table and its indexes. */
function meter(yard: Yard): Map<string, number> {
  const units = new Map<string, number>();
  yard.aws.intercept(({ service, isWrite, input }, proceed) => {
    if (service !== 'dynamodb' || !isWrite) return proceed();
    const item = (input.Item ?? input.Key) as Record<string, { S?: string }>;
    for (const attribute of ['pk', 'listKey', 'dueKey'].filter((name) => item[name])) {
      const key = `${Math.floor(Date.now() / 1000)} ${attribute} ${item[attribute]?.S}`;
      units.set(key, (units.get(key) ?? 0) + Math.ceil(JSON.stringify(item).length / 1024));
    }
    return proceed();
  });
  return units;
}

/** As the CLI does when API Gateway answers for a throttled function. Gives the tries that it took. */
async function retrying(yard: Yard, call: () => Promise<unknown>): Promise<number> {
  for (let tries = 1; ; tries++) {
    try {
      await call();
      return tries;
    } catch (error) {
      if (tries === 10) throw error;
      await yard.advance(1);
    }
  }
}

/** Most come as one fleet, and the rest meanwhile as single requests. */
export async function applyAll(yard: Yard, requests: object[]) {
  const units = meter(yard);
  const counts = throttle(yard);
  const startedAt = Date.now();
  const { id } = await yard.api.applyFleet(requests.slice(SINGLE_REQUESTS));
  for (const request of requests.slice(0, SINGLE_REQUESTS)) await retrying(yard, () => yard.submit(request));
  const tries: number[] = [];
  while (yard.engine.stepFunctions.runningCount > 0) {
    tries.push(await retrying(yard, () => yard.api.setFreeze({ frozen: false })));
    await yard.advance(FREEZE_EVERY_SECONDS);
  }
  await yard.settle();

  const runs = yard.executions.filter(({ stateMachine }) => stateMachine === 'provision');
  const runningAt = (at: number) => runs.filter(({ startedAt, stoppedAt = 0 }) => startedAt <= at && at < stoppedAt);
  const [busiestKey = '', mostUnits = 0] = [...units].reduce((most, one) => (one[1] > most[1] ? one : most));
  const ready = (await yard.api.allGroups()).filter(({ state }) => state === 'Ready').length;
  const mostRuns = Math.max(...runs.map((run) => runningAt(run.startedAt).length));
  const row: Row = {
    'Groups Ready': ready,
    'Simulated minutes': (Date.now() - startedAt) / 60_000,
    'Most runs at once': mostRuns,
    'Invocations throttled': `${counts.throttled} of ${counts.invoked}`,
    'Most write units in a second': `${mostUnits} (${busiestKey.replace(/^\d+ /, '')})`,
    '`PUT /freeze` answered at once': `${tries.filter((count) => count === 1).length} of ${tries.length}`,
    'Most tries': Math.max(...tries),
  };
  const isWithinLimits = mostRuns <= Number(yard.host.config.limits.runsInFlight) && mostUnits < 1000;
  return {
    row,
    holds: isWithinLimits && ready === requests.length && (await yard.api.getFleet(id)).state === 'Succeeded',
  };
}
