import type { Agent } from 'node:http';
import { NodeHttpHandler, type NodeHttpHandlerOptions } from '@smithy/node-http-handler';
import { agentFor } from './sockets.ts';

type Timeouts = Pick<NodeHttpHandlerOptions, 'connectionTimeout' | 'requestTimeout'>;

/** Given only options, each SDK client would open and keep sockets of its own. */
export function pooledRequestHandler(timeouts: Timeouts): Pick<NodeHttpHandler, 'handle'> {
  const handlers = new Map<Agent, NodeHttpHandler>();
  return {
    async handle(request, options) {
      const { protocol, hostname, port } = request;
      const agent = await agentFor(`${protocol}//${hostname}${port ? `:${port}` : ''}`);
      const agents = { httpAgent: agent, httpsAgent: agent } as NodeHttpHandlerOptions;
      const handler =
        handlers.get(agent) ?? new NodeHttpHandler({ ...timeouts, ...agents, throwOnRequestTimeout: true });
      handlers.set(agent, handler);
      return handler.handle(request, options);
    },
  };
}
