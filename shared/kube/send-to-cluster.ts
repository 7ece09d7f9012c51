import type { Agent } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeRequest, KubeResponse } from './transport.ts';

/** A private endpoint drops packets rather than refusing them, and the API's caller waits 29 seconds at most. */
const SILENCE_MILLISECONDS = 10_000;

/** The path never goes through a URL parser, so no path can lead to another host. */
export function sendToCluster(agent: Agent, call: KubeRequest): Promise<KubeResponse> {
  return new Promise((resolve, reject) => {
    const endpoint = new URL(call.endpoint);
    const options = {
      agent,
      method: call.method,
      path: endpoint.pathname.replace(/\/$/, '') + call.path,
      headers: call.headers,
      ca: Buffer.from(call.certificateAuthority, 'base64').toString(),
      timeout: SILENCE_MILLISECONDS,
    };
    const outgoing = request(endpoint, options, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject);
    });
    outgoing.on('timeout', () => outgoing.destroy(new Error(`silent for ${SILENCE_MILLISECONDS / 1000} seconds`)));
    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      // The server may have closed a kept connection while the function was frozen. That says nothing of the cluster.
      const wasStale = outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
      if (wasStale) resolve(sendToCluster(agent, call));
      else reject(error);
    });
    outgoing.end(call.body);
  });
}
