import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ClientOptions, Host } from '../shared/aws/host.ts';
import { pooledRequestHandler } from '../shared/aws/request-handler.ts';
import { readSettings } from '../shared/spec/settings.ts';

/** Packaging validates the operator's configuration and puts it beside each bundle under this name. */
export const CONFIG_FILE = 'operator-config.json';

/**
 * The SDK waits for ever unless told otherwise. Its standard retries back off with full jitter; three attempts of
 * this length fit in a task's minute, and the state machine retries for longer.
 */
export const NETWORK_OPTIONS: ClientOptions = {
  requestHandler: pooledRequestHandler({ connectionTimeout: 3_000, requestTimeout: 15_000 }),
  // No command has middleware of its own, so a client need not put its stack together for each call.
  cacheMiddleware: true,
};

let host: Host | undefined;

export function environmentHost(): Host {
  host ??= {
    settings: readSettings(process.env),
    config: JSON.parse(readFileSync(join(process.env.LAMBDA_TASK_ROOT ?? '.', CONFIG_FILE), 'utf8')),
    hub: NETWORK_OPTIONS,
    members: NETWORK_OPTIONS,
  };
  return host;
}
