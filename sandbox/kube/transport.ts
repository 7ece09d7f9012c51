import { type Context, contextIn } from '../aws/context.ts';
import { own } from '../aws/state/wire.ts';
import { eksUser, selfRunUser } from './api/authenticate.ts';
import type { User } from './api/rbac.ts';
import { type ApiRequest, serve } from './api/serve.ts';
import { ApiError } from './api/status.ts';
import { openKube } from './open.ts';
import { findControlPlane } from './self-run.ts';
import type { Kube } from './state.ts';

interface ClusterRequest extends ApiRequest {
  endpoint: string;
  certificateAuthority: string;
}

/** Rejects, as a socket would, when the cluster cannot be reached or trusted. */
export type ClusterTransport = (request: ClusterRequest) => Promise<{ status: number; body: string }>;

interface Server {
  kube: Kube;
  certificateAuthority: string;
  userOf(token: string): User | undefined;
}

function serverAt(moment: Context, endpoint: string): Server | undefined {
  const place = own(moment.cloud.endpoints, endpoint);
  if (place) {
    const kube = openKube(contextIn(moment, place.account, place.region), place.cluster);
    const certificateAuthority = kube.eks?.certificateAuthority.data;
    return certificateAuthority ? { kube, certificateAuthority, userOf: (token) => eksUser(kube, token) } : undefined;
  }
  const plane = findControlPlane(moment, endpoint);
  if (!plane) return undefined;
  const kube = openKube(plane.context, plane.name);
  return { kube, certificateAuthority: plane.certificateAuthority, userOf: (token) => selfRunUser(kube, plane, token) };
}

const decoded = (base64: string): string => Buffer.from(base64, 'base64').toString().trim();

/** From within its VPC, as a relay asks, a cluster that is closed to the outside answers too. */
export function answerCluster(
  moment: Context,
  request: ClusterRequest,
  { fromItsVpc = false } = {},
): { status: number; body: string } {
  const server = serverAt(moment, request.endpoint);
  if (!server) throw new Error(`getaddrinfo ENOTFOUND ${new URL(request.endpoint).hostname}`);
  const { kube } = server;
  if (kube.state.settings.reachable === false && !fromItsVpc) throw new Error('connect ETIMEDOUT');
  if (decoded(request.certificateAuthority) !== decoded(server.certificateAuthority)) {
    throw new Error('unable to verify the first certificate');
  }

  try {
    const user = server.userOf(request.headers.authorization?.replace(/^Bearer /, '') ?? '');
    if (!user) throw new ApiError(401, 'Unauthorized', 'Unauthorized');
    const [status, body] = serve(kube, user, request);
    return { status, body: JSON.stringify(body) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { status: error.code, body: JSON.stringify(error) };
  }
}

export function createKubeTransport(aws: { contextOf(): Context }): ClusterTransport {
  return async (request) => answerCluster(aws.contextOf(), request);
}
