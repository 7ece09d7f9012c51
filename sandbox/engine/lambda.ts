import { randomUUID } from 'node:crypto';
import type { HostContext } from '../../functions/middleware.ts';
import type { Host } from '../../shared/aws/host.ts';
import type { Clock, Worker } from './clock.ts';
import { currentScope, runIn } from './scope.ts';
import type { Stack, StackFunction } from './stack.ts';
import type { Telemetry } from './telemetry.ts';
import { createTurnstile } from './turnstile.ts';

export interface Invocation extends Worker {
  executionArn?: string;
  telemetry?: Telemetry;
  locals: Map<unknown, unknown>;
  /** Its process is gone: no call of its goes out any more, and no answer reaches it. */
  isLost: boolean;
  lose(errorType?: string): void;
}

export interface Lambda {
  invoke(functionName: string, event: unknown, executionArn?: string): Promise<unknown>;
  running: Map<Invocation, Promise<unknown>>;
}

export interface LambdaOptions {
  stack: Stack;
  clock: Clock;
  hostFor(definition: StackFunction): Host;
  telemetry?: Telemetry;
  /** The default is the function's source. */
  loadHandler?(definition: StackFunction): Promise<Handler>;
}

export type Handler = (event: unknown, context: HostContext) => Promise<unknown>;

const handlers = new Map<string, Promise<{ handler: Handler }>>();

/** The bundler finds the files that these two patterns can name, and makes a lazy chunk of each. */
function importHandler(path: string): Promise<{ handler: Handler }> {
  const [, folder, name] = path.split(/[/.]/);
  return folder === 'tasks'
    ? import(`../../functions/tasks/${name}.ts`)
    : import(`../../functions/triggers/${name}.ts`);
}

async function loadSource({ handler: path }: StackFunction): Promise<Handler> {
  const loading = handlers.get(path) ?? importHandler(path);
  handlers.set(path, loading);
  return (await loading).handler;
}

/** As Step Functions reports it: the error's name, with Lambda's JSON document as the cause. */
function functionError({ name, message, stack = '' }: Error): Error {
  const document = { errorType: name, errorMessage: message, trace: stack.split('\n') };
  return Object.assign(new Error(JSON.stringify(document)), { name });
}

const overTheWire = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

/** Wraps a way out of the process, so that a lost invocation neither sends nor hears anything. */
export function unlessLost<Args extends unknown[], Result>(
  send: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return async (...args) => {
    const invocation = currentScope()?.invocation;
    const answer = invocation?.isLost ? undefined : await send(...args);
    if (invocation?.isLost) throw new Error('The invocation was lost.');
    return answer as Result;
  };
}

export function createLambda({ stack, clock, hostFor, telemetry, loadHandler = loadSource }: LambdaOptions): Lambda {
  const running: Lambda['running'] = new Map();
  const takeTurn = createTurnstile();
  const warmHosts = new Map<string, Host>();

  async function call(definition: StackFunction, event: unknown): Promise<unknown> {
    const handler = await loadHandler(definition);
    await takeTurn();
    const host = warmHosts.get(definition.name) ?? hostFor(definition);
    warmHosts.set(definition.name, host);
    const endsAt = clock.now() + definition.timeout * 1000;
    const context = {
      host,
      functionName: definition.name,
      functionVersion: '$LATEST',
      invokedFunctionArn: definition.arn,
      memoryLimitInMB: `${definition.memorySize}`,
      awsRequestId: randomUUID(),
      getRemainingTimeInMillis: () => endsAt - clock.now(),
    };
    return overTheWire(await handler(overTheWire(event), context as HostContext));
  }

  function invoke(functionName: string, event: unknown, executionArn?: string): Promise<unknown> {
    const definition = stack.functions[functionName];
    if (!definition) throw new Error(`serverless.yml has no function ${functionName}.`);
    let fail: (error: Error) => void;
    const invocation: Invocation = {
      functionName,
      executionArn,
      telemetry,
      timers: 0,
      locals: new Map(),
      isLost: false,
      lose(name = 'Lambda.Unknown') {
        Object.assign(invocation, { isLost: true, telemetry: undefined });
        warmHosts.delete(functionName);
        fail(Object.assign(new Error('The function ended without an answer.'), { name }));
      },
    };
    const timeOut = (): void => invocation.lose('Sandbox.Timedout');
    const timeout = runIn({ clock }, () => clock.schedule(timeOut, definition.timeout * 1000));
    clock.hold(invocation);
    const result = new Promise((resolve, reject) => {
      fail = (error) => reject(functionError(error));
      runIn({ clock, invocation }, () => call(definition, event)).then(resolve, fail);
    }).finally(() => {
      timeout.cancel();
      running.delete(invocation);
      clock.release(invocation);
    });
    running.set(invocation, result);
    return result;
  }

  return { invoke, running };
}
