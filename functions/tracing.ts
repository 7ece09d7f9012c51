import { createSocket } from 'node:dgram';
import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import type { MiddlewareObj } from '@middy/core';
import { defaultTextMapGetter, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { AWSXRAY_TRACE_ID_HEADER, AWSXRayPropagator } from '@opentelemetry/propagator-aws-xray';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { SimpleSpanProcessor, type SpanExporter, TracerProvider } from '@opentelemetry/sdk-trace';

/** How Lambda's X-Ray agent takes OTLP. AWS's own exporter for this is built on OpenTelemetry 1, which is retired. */
const DATAGRAM_PREFIX = '{"format":"json","version":1}\nT1S';

const [agentHost, agentPort] = (process.env.AWS_XRAY_DAEMON_ADDRESS ?? '').split(':');
const socket = createSocket('udp4').unref();
const exporter: SpanExporter = {
  export(spans, done) {
    const payload = Buffer.from(ProtobufTraceSerializer.serializeRequest(spans) ?? []).toString('base64');
    // A lost span must not fail the invocation.
    socket.send(DATAGRAM_PREFIX + payload, Number(agentPort), agentHost, () => done({ code: 0 }));
  },
  shutdown: async () => undefined,
};

const provider = new TracerProvider({
  resource: resourceFromAttributes({ 'service.name': process.env.AWS_LAMBDA_FUNCTION_NAME }),
  spanProcessors: [new SimpleSpanProcessor({ exporter })],
});
const tracer = provider.getTracer('nodeyard');

/** A process serves one invocation at a time. */
let invocation: Span | undefined;

/** Host and status alone: a path, a header or a body may hold a token or user data. */
function traceCall(request: ClientRequest): void {
  if (!invocation?.isRecording()) return;
  const attributes = { 'http.request.method': request.method, 'server.address': request.host };
  const parent = trace.setSpan(ROOT_CONTEXT, invocation);
  const span = tracer.startSpan(request.host, { kind: SpanKind.CLIENT, attributes }, parent);
  request.prependOnceListener('response', ({ statusCode = 0 }) => {
    span.setAttribute('http.response.status_code', statusCode);
    if (statusCode >= 400) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end();
  });
  request.once('close', () => {
    if (span.isRecording()) span.setStatus({ code: SpanStatusCode.ERROR }).end();
  });
}
subscribe('http.client.request.start', (message) => traceCall((message as { request: ClientRequest }).request));

async function finish({ error }: { error?: Error | null }): Promise<void> {
  if (error) invocation?.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', error.name);
  invocation?.end();
  await provider.forceFlush();
}

/** Continues the trace that Lambda began, if Lambda sampled it, with a span for each call that goes out. */
export const traceInvocations: MiddlewareObj<unknown> = {
  before({ context }) {
    const header = { [AWSXRAY_TRACE_ID_HEADER]: process.env._X_AMZN_TRACE_ID };
    const parent = new AWSXRayPropagator().extract(ROOT_CONTEXT, header, defaultTextMapGetter);
    invocation = tracer.startSpan(context.functionName, { kind: SpanKind.SERVER }, parent);
  },
  after: finish,
  onError: finish,
};
