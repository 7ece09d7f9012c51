import { own, type Table } from '../aws/state/wire.ts';
import { lookUp, store } from '../aws/table-index.ts';
import { rememberNode } from './stale-nodes.ts';
import type { Kube, KubeObject, Metadata, Node, Pod } from './state.ts';

type Name = Pick<Metadata, 'name' | 'namespace'>;

export const keyOf = ({ namespace = '', name }: Name): string => `${namespace}/${name}`;

export function tableOf<T extends KubeObject>({ state }: Kube, kind: string): Table<T> {
  if (!Object.hasOwn(state.objects, kind)) state.objects[kind] = {};
  return state.objects[kind] as Table<T>;
}

export const all = <T extends KubeObject>(kube: Kube, kind: string): T[] => Object.values(tableOf<T>(kube, kind));

export const find = <T extends KubeObject>(kube: Kube, kind: string, name: Name): T | undefined =>
  own(tableOf<T>(kube, kind), keyOf(name));

const nodeNamesOf = ({ spec }: Pod): string[] => (spec.nodeName ? [spec.nodeName] : []);

export const podsOn = (kube: Kube, nodeName: string): Pod[] =>
  lookUp(tableOf<Pod>(kube, 'Pod'), 'node', nodeNamesOf, nodeName);

/** Stores a new or changed object under a new resource version. */
export function save<T extends KubeObject>(kube: Kube, object: T): T {
  const version = ++kube.state.version;
  object.metadata.resourceVersion = String(version);
  object.metadata.uid ??= `00000000-0000-4000-8000-${version.toString(16).padStart(12, '0')}`;
  object.metadata.creationTimestamp ??= new Date(Math.floor(kube.context.now / 1000) * 1000).toISOString();
  if (object.kind === 'Node') rememberNode(kube, object as Node);
  store(tableOf(kube, object.kind), keyOf(object.metadata), object);
  if (object.kind === 'DaemonSet') kube.state.daemonSetVersion++;
  return object;
}

export function remove(kube: Kube, { kind, metadata }: KubeObject): void {
  delete tableOf(kube, kind)[keyOf(metadata)];
  if (kind === 'Pod') delete kube.state.lives[keyOf(metadata)];
  if (kind === 'DaemonSet') kube.state.daemonSetVersion++;
}

export const hasLabels = ({ labels = {} }: Metadata, wanted: Table<string> = {}): boolean =>
  Object.entries(wanted).every(([key, value]) => labels[key] === value);
