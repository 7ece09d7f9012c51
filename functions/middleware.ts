import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import middy, { type MiddlewareObj, type MiddyfiedHandler } from '@middy/core';
import type { Context } from 'aws-lambda';
import { classify } from '../shared/aws/errors.ts';
import type { Host } from '../shared/aws/host.ts';
import { causeOf } from '../shared/spec/errors.ts';
import { environmentHost } from './environment-host.ts';

export const logger = new Logger();
export const metrics = new Metrics({ namespace: 'nodeyard' });

/** OpenTelemetry is loaded only where there is an agent to report to. */
const tracing = process.env.AWS_XRAY_DAEMON_ADDRESS ? [(await import('./tracing.ts')).traceInvocations] : [];

/** Whoever invokes a handler may bring its host. Lambda brings none, and the host comes from the environment. */
export type HostContext = Context & { host?: Host };

/** A handler that learns the id only later, from a record or a header, adds it with `logger.appendKeys`. */
function correlationIdOf(event: unknown): string | undefined {
  const { correlationId, detail } = (event ?? {}) as { correlationId?: unknown; detail?: { correlationId?: unknown } };
  const id = correlationId ?? detail?.correlationId;
  return typeof id === 'string' ? id : undefined;
}

function flush(): void {
  if (metrics.hasStoredMetrics()) metrics.publishStoredMetrics();
  logger.resetKeys();
}

/** Powertools' own middleware logs the event when a variable says so. An event may hold user data, so this never does. */
const telemetry: MiddlewareObj<unknown> = {
  before: ({ event, context }) => {
    logger.addContext(context);
    logger.appendKeys({ correlationId: correlationIdOf(event) });
  },
  after: flush,
  onError: ({ error }) => {
    logger.error('The invocation failed', { error });
    flush();
  },
};

/** Retry and Catch match an error's name. Lambda passes on only that and the message, so the message holds the cause. */
const classErrors: MiddlewareObj<unknown> = {
  onError: (request) => {
    const failure = classify(request.error);
    if (failure) request.error = Object.assign(new Error(JSON.stringify(causeOf(failure))), { name: failure.name });
  },
};

export function lambda<Event, Result>(
  handle: (event: Event, host: Host, context: Context) => Promise<Result>,
): MiddyfiedHandler<Event, Result, Error, HostContext> {
  // A time-out is left to Lambda, under the error name that the state machines retry.
  return middy<Event, Result, Error, HostContext>({ timeoutEarlyInMillis: 0 })
    .use([...tracing, telemetry, classErrors])
    .handler((event, context) => handle(event, context.host ?? environmentHost(), context));
}
