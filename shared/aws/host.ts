import type { AwsCredentialIdentity, Provider, RequestHandler, RetryStrategyV2 } from '@smithy/types';
import type { KubeTransport } from '../kube/transport.ts';
import type { OperatorConfig } from '../spec/operator-config.ts';
import type { Settings } from '../spec/settings.ts';

/** Passed to SDK clients as it is. */
export interface ClientOptions {
  credentials?: AwsCredentialIdentity | Provider<AwsCredentialIdentity>;
  requestHandler?: RequestHandler<never, never, never> | Record<string, unknown>;
  retryStrategy?: RetryStrategyV2;
  endpoint?: string;
  cacheMiddleware?: boolean;
}

/** All that a function takes from the place where it runs. Clients and caches live as long as their host. */
export interface Host {
  settings: Settings;
  config: OperatorConfig;
  /** For the installation's own table, state machines and event bus. */
  hub: ClientOptions;
  /** For the accounts that hold node groups. */
  members: ClientOptions;
  /** Unset means HTTPS. */
  kubeTransport?: KubeTransport;
}
