import { randomBytes } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { NETWORK_OPTIONS } from '../../functions/environment-host.ts';
import type { ClientOptions } from '../../shared/aws/host.ts';
import { Failure, Refusal } from '../../shared/spec/errors.ts';
import { parseOperatorConfig } from '../../shared/spec/operator-config/parse.ts';
import { problem } from '../../shared/spec/problem.ts';
import { createRealClock } from './clock.ts';
import type { Place } from './cloudformation.ts';
import { type Backend, createEngine, type Engine } from './engine.ts';
import { type Journal, readJournal, writeJournal } from './journal.ts';
import { embeddedConfig, loadStack } from './stack.ts';
import { HOME_FORMAT } from './state-file.ts';
import type { Target, TargetOptions } from './target.ts';

interface Identity extends Place {
  arn: string;
  credentials: ClientOptions['credentials'];
}

async function identify(): Promise<Identity> {
  // Every request names its own region. This one only decides which STS endpoint is asked.
  const region = await new STSClient({}).config.region().catch(() => 'us-east-1');
  const sts = new STSClient({ ...NETWORK_OPTIONS, region } as object);
  const { Arn: arn = '' } = await sts.send(new GetCallerIdentityCommand()).catch((cause: Error) => {
    const message = `AWS could not tell whose credentials these are: ${cause.message || cause.name}`;
    const nextAction = 'Sign in, name a profile with --profile, or check AWS_ENDPOINT_URL.';
    throw new Failure('Denied', 'NoAwsIdentity', message, { nextAction, cause });
  });
  const [, partition = '', , , account = ''] = arn.split(':');
  return { arn, partition, account, region, credentials: sts.config.credentials };
}

/** The user's own credentials are the only limit, and no example blueprint may reach a real account. */
function ownConfig({ partition, account }: Place): unknown {
  const principals = ['root', 'role/*', 'user/*'].map((name) => `arn:${partition}:iam::${account}:${name}`);
  const everything = { actions: ['*'], accounts: ['*'], powers: ['*'] };
  const grant = { name: 'local', principals, eventSenders: [account], ...everything };
  return { ...embeddedConfig(), grants: [grant], blueprints: [] };
}

/** A name of its own keeps it from taking a deployed pipeline's resources, or a colleague's, for its own. */
const newJournal = (): Journal => ({
  format: HOME_FORMAT,
  installation: `local-${randomBytes(4).toString('hex')}`,
  items: {},
  executions: {},
});

/** The engine on real time and on whatever the SDK's standard settings point to. A write is answered once it is on disk. */
export async function openLocal({ file, isWriter, config, telemetry }: TargetOptions): Promise<Target> {
  const { arn, credentials, ...place } = await identify();
  const journal = (file && readJournal(file)) || newJournal();
  const writer = file && isWriter ? writeJournal(file, journal) : undefined;
  let idleness = new AbortController();
  const backend: Backend = {
    credentialsFor: () => ({ accessKeyId: 'local', secretAccessKey: 'local' }),
    members: () => ({ ...NETWORK_OPTIONS, credentials }),
    gate: ({ isWrite }, perform) => (isWrite ? perform().finally(writer?.flush) : perform()),
    settings: { memberRole: undefined, nodeBoundary: undefined, isLocal: true },
  };
  const engine: Engine = createEngine({
    stack: loadStack(journal.installation, place),
    clock: createRealClock(),
    config: parseOperatorConfig(config ?? ownConfig(place)),
    backend,
    telemetry,
    state: journal,
    onChange(collection, key, value) {
      writer?.append(collection, key, value);
      if (collection === 'executions' && value && 'stoppedAt' in value && engine.stepFunctions.runningCount === 0) {
        idleness.abort();
      }
    },
  });

  return {
    engine,
    transport: (callerArn = arn) => engine.transport(callerArn),
    emit: (event) => engine.clock.during(engine.bus.emit(event)),
    async sleep(seconds) {
      await pause(seconds * 1000, undefined, { signal: idleness.signal }).catch(() => {
        idleness = new AbortController();
      });
    },
    addWorld() {
      throw new Refusal('invalid', [problem('WorldNeedsSandbox', '', 'A world can be added to the sandbox only.')]);
    },
    assumptions: () => [],
    async recover() {
      const { recoverRuns } = await import('../../shared/runs/recover.ts');
      await recoverRuns(engine.hostFor());
    },
    async save() {
      engine.stepFunctions.suspend();
      await engine.clock.during(Promise.allSettled(engine.lambda.running.values()));
      await writer?.flush();
      engine.stop();
      writer?.close();
    },
  };
}
