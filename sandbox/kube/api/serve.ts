import { parse } from 'yaml';
import { reportRollouts } from '../controllers/rollouts.ts';
import { settleNodes, settleOnce } from '../controllers/settle.ts';
import { evict, startTermination } from '../eviction.ts';
import type { Kube, KubeObject, Pod } from '../state.ts';
import { find, remove } from '../store.ts';
import { type Kind, kindsIn } from './kinds.ts';
import { list } from './list.ts';
import { mergePatch } from './merge.ts';
import { authorize, type User } from './rbac.ts';
import { answerReview } from './reviews.ts';
import { type Attributes, type Route, readRoute } from './route.ts';
import { ApiError, badRequest, conflict, noSuchPath, notFound } from './status.ts';
import { apply, create, update } from './write.ts';

export interface ApiRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string;
}

interface Body extends KubeObject {
  spec?: { resourceAttributes?: Attributes };
  deleteOptions?: { dryRun?: string[]; preconditions?: { uid?: string } };
}

type Answer = [status: number, body: object];

const APPLY = 'application/apply-patch+yaml';
const MERGE = 'application/merge-patch+json';

function evictPod(kube: Kube, pod: Pod, { deleteOptions }: Body): Answer {
  const uid = deleteOptions?.preconditions?.uid ?? pod.metadata.uid;
  if (uid !== pod.metadata.uid) {
    throw conflict('Pod', pod.metadata.name, `the UID in the precondition (${uid}) does not match the UID in record`);
  }
  const refusal = evict(kube, pod, deleteOptions?.dryRun?.includes('All'));
  if (refusal) throw refusal;
  return [201, { apiVersion: 'v1', kind: 'Status', status: 'Success', code: 201 }];
}

function serveObject(kube: Kube, user: User, kind: Kind, route: Route, body: Body, contentType?: string): Answer {
  const { verb, namespace, name = '', subresource, query } = route;
  const live = find(kube, kind.kind, { namespace, name });
  if (verb === 'patch' && contentType === APPLY) {
    if (!query.get('fieldManager')) throw new ApiError(422, 'Invalid', 'fieldManager: Required value for apply patch');
    if (body.metadata?.name !== name) throw badRequest('the name of the object does not match the name on the URL');
    if (live) return [200, apply(kube, route, live, body)];
    authorize(kube, user, { ...route, verb: 'create' });
    return [201, create(kube, kind, route, body)];
  }

  if (!live) throw notFound(kind.name, name);
  if (verb === 'create' && kind.kind === 'Pod' && subresource === 'eviction') return evictPod(kube, live as Pod, body);
  if (verb === 'create' || (subresource && subresource !== 'status')) throw noSuchPath();
  if (verb === 'update') return [200, update(kube, route, live, body)];
  if (verb === 'patch') {
    if (contentType !== MERGE)
      throw new ApiError(415, 'UnsupportedMediaType', `the sandbox takes ${MERGE} or ${APPLY}`);
    return [200, update(kube, route, live, mergePatch(live, body) as KubeObject)];
  }
  if (verb === 'delete') {
    if (kind.kind === 'Pod' && query.get('gracePeriodSeconds') !== '0') startTermination(kube, live as Pod);
    else remove(kube, live);
  }
  return [200, live];
}

/** Answers a request of a known user, or throws `ApiError`. */
export function serve(kube: Kube, user: User, { method, path, headers, body: text = '{}' }: ApiRequest): Answer {
  const route = readRoute(method, path);
  const body: Body = text.startsWith('{') ? JSON.parse(text) : (parse(text) ?? {});
  // A list settles what it selects.
  if (route.resource === 'nodes' && route.name) settleNodes(kube, [route.name]);
  else if (route.verb !== 'list' || route.group !== '') settleOnce(kube);
  const status = answerReview(kube, user, route, body);
  if (status) return [201, { ...body, status }];

  if (route.group !== '') reportRollouts(kube);
  const kinds = kindsIn(kube, route.apiVersion);
  if (!route.resource && kinds.length > 0) {
    return [200, { kind: 'APIResourceList', groupVersion: route.apiVersion, resources: kinds }];
  }
  const kind = kinds.find(({ name }) => name === route.resource);
  if (!kind || (route.namespace && !kind.namespaced)) throw noSuchPath();
  authorize(kube, user, route);

  if (route.verb === 'list') return [200, list(kube, kind, route)];
  if (kind.namespaced && !route.namespace) throw noSuchPath();
  if (route.verb === 'create' && !route.name) return [201, create(kube, kind, route, body)];
  return serveObject(kube, user, kind, route, body, headers['content-type']);
}
