import * as http from 'node:http';
import * as https from 'node:https';
import { getProxyForUrl } from 'proxy-from-env';

/** Lambda allows 1,024 descriptors, and one sweep visits hundreds of hosts. */
const MAX_IDLE_SOCKETS = 128;
const POOL = { keepAlive: true, maxSockets: 128, maxFreeSockets: 64 };

/** Node's own `maxTotalSockets` counts idle sockets too, and would keep a request waiting behind them. */
function closingIdleSockets<Agent extends http.Agent>(agent: Agent): Agent {
  return agent.on('free', () => {
    const idle = Object.values(agent.freeSockets).flatMap((sockets = []) => sockets.filter((one) => !one.destroyed));
    for (const socket of idle.slice(0, -MAX_IDLE_SOCKETS)) socket.destroy();
  });
}

const plain = closingIdleSockets(new http.Agent(POOL));
/** It keeps connections apart by host and CA, so one serves every account and every cluster. */
const direct = closingIdleSockets(new https.Agent(POOL));
const proxied = new Map<string, Promise<http.Agent>>();

async function agentThrough(proxy: string): Promise<http.Agent> {
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return closingIdleSockets(new HttpsProxyAgent(proxy, POOL));
}

/** The process's one pool of sockets for a URL. HTTPS follows HTTPS_PROXY, ALL_PROXY and NO_PROXY. */
export async function agentFor(url: string): Promise<http.Agent> {
  if (!url.startsWith('https:')) return plain;
  const proxy = getProxyForUrl(url);
  if (!proxy) return direct;
  const agent = proxied.get(proxy) ?? agentThrough(proxy);
  proxied.set(proxy, agent);
  return agent;
}
