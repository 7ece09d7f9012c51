import { createApiClient, type SubmitOptions } from '../../cli/client/api-client.ts';
import { currentScope } from '../../sandbox/engine/scope.ts';
import { shippedPolicies } from '../../sandbox/engine/shipped-policies.ts';
import { createSimulation, type SimulationOptions, type Snapshot } from '../../sandbox/engine/simulation.ts';
import { exampleConfig, type Stack } from '../../sandbox/engine/stack.ts';
import type { LogEntry, MetricPoint } from '../../sandbox/engine/telemetry.ts';
import { useClock } from '../../sandbox/engine/time-globals.ts';
import type { Preview } from '../../shared/spec/change.ts';
import { parseOperatorConfig } from '../../shared/spec/operator-config/parse.ts';
import { recordCalls } from '../peers/botocore-recording.ts';
import { crashesOf } from './crashes.ts';
import { recordingUse } from './permission-use.ts';
import { watchTable } from './table-watch.ts';

export interface YardOptions {
  /** A world document, as `--world` takes it. */
  world?: unknown;
  /** Each key replaces that of the example configuration. */
  config?: Record<string, unknown>;
  enforceIam?: boolean;
  /** Of deploy/member-account.yml. The default lets any existing role be given to nodes. */
  memberParameters?: Record<string, string>;
  /** The scheduled functions that fire. The default is the sweeper alone. */
  schedules?: string[];
  /** Of the hub, which also decides the partition. */
  region?: string;
  snapshot?: Snapshot;
  startsAt?: number;
  /** How long, on the virtual clock, anything is waited for. */
  patienceHours?: number;
  keepsHistory?: boolean;
  loadHandler?: SimulationOptions['loadHandler'];
}

const EXAMPLE_CONFIG = parseOperatorConfig(exampleConfig());

/** For `beforeAll`, benchmarks and long sweeps, which call `close` themselves. */
export async function openYard(options: YardOptions = {}) {
  const { world, snapshot, schedules = ['sweeper'], patienceHours = 72 } = options;
  const config = options.config
    ? parseOperatorConfig({ ...(exampleConfig() as object), ...options.config })
    : EXAMPLE_CONFIG;
  const logs: LogEntry[] = [];
  const metrics: MetricPoint[] = [];
  const telemetry = { log: (entry: LogEntry) => logs.push(entry), metric: (point: MetricPoint) => metrics.push(point) };
  const policies = (stack: Stack) =>
    options.enforceIam === false ? undefined : recordingUse(shippedPolicies(stack, options.memberParameters));
  const table = watchTable(snapshot?.items);
  const simulation = createSimulation({
    keepsHistory: true,
    ...options,
    policies,
    config,
    telemetry,
    onChange: table.onChange,
  });
  const { engine, aws } = simulation;
  const { clock, stepFunctions, bus, lambda } = engine;
  const api = createApiClient(simulation.transport());
  const host = engine.hostFor();
  recordCalls(aws);
  if (world) aws.addWorld(world);
  bus.startSchedules(schedules);
  stepFunctions.resume();

  const executions = () => [...stepFunctions.executions.values()];
  const running = () => executions().filter(({ status }) => status === 'RUNNING');

  function idOf(name: string) {
    const ids = [...table.groups.keys()].filter((id) => `/${id}`.endsWith(`/${name}`));
    if (ids.length > 1) throw new Error(`${name} could mean ${ids.join(' or ')}.`);
    return ids[0] ?? (name.includes('/') ? name : `${host.settings.account}/us-east-1/ml/${name}`);
  }

  /** Checks after each instant in which the table or an execution changed, and at least once a virtual minute. */
  async function until(isDone: () => unknown) {
    useClock(clock);
    const deadline = clock.now() + patienceHours * 3_600_000;
    for (await clock.sleep(0); !(await isDone()); await clock.sleep(0)) {
      if (clock.now() > deadline) {
        const stuck = [...table.unsettled].slice(0, 3).map((id) => table.groups.get(id));
        const error = logs.findLast(({ level }) => level === 'ERROR');
        throw new Error(`Not done after ${patienceHours} hours: ${JSON.stringify({ stuck, error }, null, 2)}`);
      }
      const minute = clock.schedule(table.wake, 60_000);
      await clock.during(table.nextChange());
      minute.cancel();
    }
  }

  async function follow(submitted: Promise<{ status: { id: string } }>) {
    const { id } = (await submitted).status;
    await until(() => !table.unsettled.has(id));
    return api.getGroup(id, { live: false });
  }

  return {
    aws,
    api,
    /** An administrator's. */
    host,
    engine,
    logs,
    metrics,
    /** What the pipeline has published. */
    events: bus.published,
    deadLetters: bus.deadLetters,
    get executions() {
      return executions();
    },
    /** Inside `aws.intercept`: the function that makes the call, and its execution. */
    get invocation() {
      return currentScope()?.invocation;
    },
    as: (arn: string) => createApiClient(simulation.transport(arn)),
    transport: simulation.transport,
    client<Client>(Class: new (config: never) => Client, place: { account?: string; region?: string } = {}) {
      const { account = host.settings.account, region = host.settings.region } = place;
      const credentials = aws.credentialsFor({ account, partition: host.settings.partition });
      const isHub = /^(DynamoDB|SFN|EventBridge)/.test(Class.name);
      return new Class({ ...(isHub ? host.hub : host.members), region, credentials, maxAttempts: 1 } as never);
    },

    plan: async (request: unknown, more?: { showUserData?: boolean }) =>
      (await api.plan([request], more))[0] as Preview,
    submit: api.applyGroup,
    apply: (request: unknown, more?: SubmitOptions) => follow(api.applyGroup(request, more)),
    scale: (name: string, desired: number, more?: SubmitOptions) => follow(api.scaleGroup(idOf(name), desired, more)),
    upgrade: (name: string, more?: SubmitOptions & { kubernetesVersion?: string }) =>
      follow(api.upgradeGroup(idOf(name), more)),
    delete: (name: string, more?: SubmitOptions) => follow(api.deleteGroup(idOf(name), more)),
    follow,
    /** As it is on record. */
    status: (name: string) => api.getGroup(idOf(name), { live: false }),
    live: (name: string) => api.getGroup(idOf(name)),
    idOf,
    emit: async (event: object) => ({ rules: await simulation.emit(event) }),
    invoke: (functionName: string, event: unknown = {}) => clock.during(lambda.invoke(functionName, event)),

    advance(seconds: number) {
      useClock(clock);
      return clock.sleep(seconds);
    },
    until,
    /** Until every group has settled, and no fleet, rebalancing run or event is under way. A healer may be. */
    settle: () =>
      until(
        () =>
          table.unsettled.size === 0 &&
          bus.inFlight === 0 &&
          running().every(({ stateMachine }) => ['provision', 'teardown', 'heal'].includes(stateMachine)),
      ),

    ...crashesOf(engine),
    snapshot: simulation.snapshot,
    close: engine.stop,
  };
}
