import type { ApiTransport } from '../../cli/client/api-call.ts';
import type { OperatorConfig } from '../../shared/spec/operator-config.ts';
import { shippedDocuments } from '../aws/iam/policy-versions.ts';
import { noteRecommendation } from '../aws/incidents/strikes.ts';
import { postponeIncidents, subscribe } from '../aws/notices.ts';
import { noteVending } from '../aws/organizations-vending.ts';
import { authorize, type Policies } from '../aws/policy/authorizer.ts';
import { createSimulatedAws, type SimulatedAws } from '../aws/simulated-aws.ts';
import { type Cloud, OWN_ACCOUNT } from '../aws/state/cloud.ts';
import { partitionOf } from '../aws/zones.ts';
import type { Judge } from '../laws/judge.ts';
import { breaches, createJudge } from '../laws/judge.ts';
import { type Backend, createEngine, type Engine, type EngineOptions, type EngineState } from './engine.ts';
import { inProcessOptions } from './in-process-options.ts';
import { unlessLost } from './lambda.ts';
import { currentScope, runIn } from './scope.ts';
import { shippedPolicies } from './shipped-policies.ts';
import { loadStack, type Stack } from './stack.ts';
import { HOME_FORMAT } from './state-file.ts';
import { nativeTime } from './time-globals.ts';
import { createVirtualClock } from './virtual-clock.ts';

export interface Snapshot extends EngineState {
  format: number;
  now: number;
  /** Of the hub. */
  region: string;
  cloud: Cloud;
}

export interface SimulationOptions
  extends Pick<EngineOptions, 'telemetry' | 'onChange' | 'keepsHistory' | 'loadHandler'> {
  config: OperatorConfig;
  snapshot?: Snapshot;
  startsAt?: number;
  /** Of the hub. */
  region?: string;
  /** What IAM enforces. The default is the shipped roles; giving nothing back turns the check off. */
  policies?(stack: Stack): Policies | undefined;
}

/** The engine and simulated AWS on one virtual clock. */
export interface Simulation {
  engine: Engine;
  aws: SimulatedAws;
  transport(callerArn?: string): ApiTransport;
  emit(event: object): Promise<string[]>;
  snapshot(): Snapshot;
}

function parsedOrNothing(body = ''): unknown {
  try {
    return JSON.parse(body);
  } catch {
    // Refusing the body is the API's business.
    return undefined;
  }
}

function resumedAt(time: number, { cloud, now }: Snapshot): Cloud {
  const resumed = { ...cloud, agenda: structuredClone(cloud.agenda) };
  postponeIncidents(resumed, Math.max(0, time - now));
  return resumed;
}

const heardBy = (judge: Judge, { onChange, telemetry }: SimulationOptions): Partial<EngineOptions> => ({
  onChange(...change) {
    judge.onChange(...change);
    onChange?.(...change);
  },
  telemetry: {
    log: (entry) => telemetry?.log(entry),
    metric(point) {
      judge.onMetric(point.name);
      telemetry?.metric(point);
    },
  },
});

export function createSimulation(options: SimulationOptions): Simulation {
  const { snapshot: saved, region = saved?.region ?? 'us-east-1', policies = shippedPolicies } = options;
  const place = { partition: partitionOf(region), account: OWN_ACCOUNT, region };
  const stack = loadStack('sandbox', place);
  const clock = createVirtualClock(options.startsAt ?? saved?.now ?? nativeTime.now());
  const aws = createSimulatedAws({ snapshot: saved && resumedAt(clock.now(), saved) });
  const onThisClock = <T>(work: () => T): T => (currentScope()?.clock === clock ? work() : runIn({ clock }, work));

  const enforced = policies(stack);
  if (enforced) aws.authorize = (call) => authorize(enforced, call, aws.contextOf(call));
  for (const [name, Statement] of Object.entries(enforced?.managed ?? {})) {
    shippedDocuments(onThisClock(aws.contextOf))[name] = JSON.stringify({ Version: '2012-10-17', Statement });
  }

  const backend: Backend = {
    credentialsFor: (roleName) => aws.credentialsFor({ account: place.account, partition: place.partition, roleName }),
    members: (credentials) =>
      inProcessOptions({ handle: (request) => onThisClock(() => aws.requestHandler.handle(request)) }, credentials),
    kubeTransport: unlessLost((request) => onThisClock(() => aws.kubeTransport(request))),
    gate: ({ accessKeyId, ...call }, perform) =>
      aws.dispatch({ ...call, caller: aws.callerOf(accessKeyId), account: place.account, region }, perform),
  };
  const judge = breaches.hasSubscribers ? onThisClock(() => createJudge(aws, saved?.items)) : undefined;
  const engine = createEngine({
    ...options,
    ...(judge && heardBy(judge, options)),
    stack,
    clock,
    backend,
    state: saved,
  });
  const later = (time: number, work: () => unknown) => runIn({ clock }, () => clock.schedule(work, time - clock.now()));
  subscribe(onThisClock(aws.contextOf).cloud, {
    callAt: (time) => later(time, () => aws.contextOf()),
    deliver(event) {
      judge?.onEvent(event);
      later(0, () => engine.bus.emit(event));
    },
  });
  // The example configuration gives this role every grant.
  const administrator = `arn:${place.partition}:sts::${place.account}:assumed-role/platform-admin/sandbox`;

  return {
    engine,
    aws,
    transport:
      (callerArn = administrator) =>
      async (request) => {
        if (request.body) onThisClock(() => aws.expectRequests(parsedOrNothing(request.body)));
        const answer = await engine.transport(callerArn)(request);
        judge?.onAnswer(answer.body);
        return answer;
      },
    emit(event) {
      judge?.onEvent(event);
      onThisClock(() => aws.expectRequests(event));
      onThisClock(() => noteVending(aws, { account: place.account, ...event }));
      onThisClock(() => noteRecommendation(aws, { region, ...event }));
      return clock.during(engine.bus.emit(event));
    },
    snapshot: () => ({
      format: HOME_FORMAT,
      now: clock.now(),
      region,
      cloud: onThisClock(aws.snapshot),
      ...engine.state(),
    }),
  };
}
