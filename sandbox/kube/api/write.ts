import { isDeepStrictEqual } from 'node:util';
import type { Kube, KubeObject } from '../state.ts';
import { find, save } from '../store.ts';
import type { Kind } from './kinds.ts';
import { clashes, mergePatch } from './merge.ts';
import type { Route } from './route.ts';
import { ApiError, badRequest, conflict, notFound } from './status.ts';

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

function writtenBy({ context }: Kube, route: Route, live?: KubeObject): KubeObject['metadata']['managedFields'] {
  const manager = route.query.get('fieldManager') ?? 'unknown';
  const others = live?.metadata.managedFields?.filter((entry) => entry.manager !== manager) ?? [];
  return [...others, { manager, time: new Date(context.now).toISOString() }];
}

export function create(kube: Kube, kind: Kind, route: Route, body: KubeObject): KubeObject {
  const { namespace } = route;
  const name = body.metadata?.name;
  if (!name || body.kind !== kind.kind) throw badRequest(`the body is not a ${kind.kind} with a name`);
  if (namespace && (body.metadata.namespace ?? namespace) !== namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  if (namespace && !find(kube, 'Namespace', { name: namespace })) throw notFound('namespaces', namespace);
  if (find(kube, kind.kind, { namespace, name })) {
    throw new ApiError(409, 'AlreadyExists', `${kind.name} "${name}" already exists`);
  }
  const metadata = { ...body.metadata, namespace, generation: 1, managedFields: writtenBy(kube, route) };
  const alwaysHasSpec = kind.kind === 'Node' || kind.kind === 'Pod';
  return save(kube, {
    ...(alwaysHasSpec && { spec: {} }),
    ...body,
    metadata,
    // Only a node brings its own status.
    status: kind.kind === 'Node' ? body.status : undefined,
  });
}

/** The status is written through its subresource, and everything else around it. */
export function update(kube: Kube, route: Route, live: KubeObject, body: KubeObject): KubeObject {
  const { name, namespace, uid, creationTimestamp, resourceVersion, generation = 1 } = live.metadata;
  if ((body.metadata?.resourceVersion ?? resourceVersion) !== resourceVersion) {
    throw conflict(route.resource, name, MODIFIED);
  }
  if (route.subresource === 'status') return save(kube, { ...live, status: body.status });
  const metadata = {
    ...body.metadata,
    name,
    namespace,
    uid,
    creationTimestamp,
    generation: isDeepStrictEqual(live.spec, body.spec) ? generation : generation + 1,
    managedFields: writtenBy(kube, route, live),
  };
  return save(kube, { ...body, kind: live.kind, metadata, status: live.status });
}

/** Server-side apply, with ownership kept for the whole object and not field by field. */
export function apply(kube: Kube, route: Route, live: KubeObject, body: KubeObject): KubeObject {
  const manager = route.query.get('fieldManager');
  const other = live.metadata.managedFields?.find((entry) => entry.manager !== manager);
  if (!other) return update(kube, route, live, body);
  const [clash] = route.query.get('force') === 'true' ? [] : clashes(live, body);
  if (clash)
    throw new ApiError(409, 'Conflict', `Apply failed with 1 conflict: conflict with "${other.manager}": ${clash}`);
  return update(kube, route, live, mergePatch(live, body) as KubeObject);
}
