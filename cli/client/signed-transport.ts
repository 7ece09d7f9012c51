import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { STSClient } from '@aws-sdk/client-sts';
import { SignatureV4 } from '@smithy/signature-v4';
import type { AwsCredentialIdentity, Provider } from '@smithy/types';
import { pooledRequestHandler } from '../../shared/aws/request-handler.ts';
import { agentFor } from '../../shared/aws/sockets.ts';
import { Failure } from '../../shared/spec/errors.ts';
import type { ApiRequest, ApiResponse, ApiTransport } from './api-call.ts';

const ATTEMPTS = 5;
const FIRST_DELAY_MS = 250;
/** API Gateway answers by itself after 29 s. */
const TIMEOUT_MS = 35_000;

export interface SigningOptions {
  /** Unset: the one in an `execute-api` host name, or else that of the standard SDK settings. */
  region?: string;
  /** Unset: the standard SDK chain. */
  credentials?: AwsCredentialIdentity | Provider<AwsCredentialIdentity>;
}

/** After a lost answer, only these are known to count once when they are sent again. */
const isRepeatable = ({ method, path, headers }: ApiRequest): boolean =>
  method !== 'POST' || path === '/plans' || 'idempotency-key' in headers;

function signerFor(target: URL, options: SigningOptions): SignatureV4 {
  const region = options.region ?? /\.execute-api\.([a-z0-9-]+)\./.exec(target.hostname)?.[1];
  const requestHandler = pooledRequestHandler({ requestTimeout: TIMEOUT_MS });
  // The client is never called. It resolves profiles, SSO and regions exactly as the rest of the SDK does.
  const { config } = new STSClient({ region, credentials: options.credentials, requestHandler });
  return new SignatureV4({
    service: 'execute-api',
    region: config.region,
    credentials: config.credentials,
    sha256: config.sha256,
  });
}

async function signedHeaders(
  signer: SignatureV4,
  url: URL,
  { method, headers, body }: ApiRequest,
): Promise<Record<string, string>> {
  const { protocol, hostname, host, pathname: path, searchParams } = url;
  const request = {
    method,
    protocol,
    hostname,
    path,
    query: Object.fromEntries(searchParams),
    headers: { ...headers, host },
    body,
  };
  try {
    return (await signer.sign(request)).headers;
  } catch (cause) {
    const nextAction = 'Set AWS_PROFILE or other AWS credentials, and AWS_REGION if the target is a custom domain.';
    throw new Failure('Denied', 'CannotSign', `The request cannot be signed: ${(cause as Error).message}`, {
      nextAction,
      cause,
    });
  }
}

/** It follows no redirect, which would carry the session token to another host. */
async function send(url: URL, { method, headers, body }: ApiRequest): Promise<ApiResponse | Failure> {
  const { request } = url.protocol === 'https:' ? https : http;
  try {
    const options = { method, headers, agent: await agentFor(url.href), signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const outgoing = request(url, options, resolve).on('error', reject);
      if (body) outgoing.setHeader('content-length', Buffer.byteLength(body));
      outgoing.end(body);
    });
    const { statusCode: status = 0 } = response;
    return { status, headers: response.headers as Record<string, string>, body: await text(response) };
  } catch (error) {
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    const more = { nextAction: 'Check the URL of the target, the network and HTTPS_PROXY.', cause: error };
    return new Failure('Transient', 'TargetUnreachable', `${url.origin} cannot be reached: ${message || code}`, more);
  }
}

/** When Lambda is throttled, API Gateway answers 500 by itself. Every answer of the function has a correlation id. */
const wasThrottled = ({ status, headers }: ApiResponse): boolean =>
  status === 429 || (status === 500 && !('x-correlation-id' in headers));

function isWorthRepeating(request: ApiRequest, answer: ApiResponse | Failure): boolean {
  if (answer instanceof Failure) return isRepeatable(request);
  return wasThrottled(answer) || ([502, 503, 504].includes(answer.status) && isRepeatable(request));
}

/** Calls a deployed stack, signing with Signature Version 4. `target` includes the stage. */
export function signedTransport(target: string, options: SigningOptions = {}): ApiTransport {
  const signer = signerFor(new URL(target), options);
  return async (request) => {
    const url = new URL(target.replace(/\/+$/, '') + request.path);
    for (let attempt = 1; ; attempt++) {
      const answer = await send(url, { ...request, headers: await signedHeaders(signer, url, request) });
      if (attempt === ATTEMPTS || !isWorthRepeating(request, answer)) {
        if (answer instanceof Failure) throw answer;
        return answer;
      }
      await sleep(Math.random() * FIRST_DELAY_MS * 2 ** attempt);
    }
  };
}
