import { agentFor } from '../aws/sockets.ts';
import { sendToCluster } from './send-to-cluster.ts';
import type { KubeTransport } from './transport.ts';

export const httpsTransport: KubeTransport = async (call) => sendToCluster(await agentFor(call.endpoint), call);
