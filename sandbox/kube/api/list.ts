import { conditionOf } from '../../aws/context.ts';
import { lookUp } from '../../aws/table-index.ts';
import { settleNodes, settleOnce } from '../controllers/settle.ts';
import { withStatus } from '../eviction.ts';
import { listedNode } from '../stale-nodes.ts';
import type { Kube, KubeObject, Node } from '../state.ts';
import { all, keyOf, podsOn, tableOf } from '../store.ts';
import type { Kind } from './kinds.ts';
import type { Route } from './route.ts';
import { badRequest } from './status.ts';

const LABEL_VALUE = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

/** Of all label selectors, the sandbox knows `key in (a,b)` and `!key`. */
function withLabel(kube: Kube, kind: string, selector: string): KubeObject[] {
  const [, absent] = /^!([\w./-]+)$/.exec(selector) ?? [];
  if (absent) return all(kube, kind).filter(({ metadata }) => metadata.labels?.[absent] === undefined);
  const [, key, list = ''] = /^(\S+) in \((.*)\)$/.exec(selector) ?? [];
  const values = [...new Set(list.split(','))];
  if (!key || !values.every((value) => LABEL_VALUE.test(value)))
    throw badRequest(`unable to parse requirement: ${selector}`);
  const valuesOf = ({ metadata }: KubeObject) => [metadata.labels?.[key] ?? []].flat();
  return values.flatMap((value) => lookUp(tableOf(kube, kind), key, valuesOf, value));
}

/** The token is the last key that was served, so objects that come and go between pages shift nothing. */
export function list(kube: Kube, { kind }: Kind, { apiVersion, namespace, query }: Route): object {
  const selector = query.get('fieldSelector');
  const nodeName = kind === 'Pod' ? /^spec\.nodeName=([^,=]*)$/.exec(selector ?? '')?.[1] : undefined;
  if (selector && nodeName === undefined) throw badRequest(`field label not supported: ${selector}`);
  if (query.has('watch')) throw badRequest('the sandbox does not watch');
  const labelSelector = query.get('labelSelector');
  const select = () => (labelSelector ? withLabel(kube, kind, labelSelector) : all(kube, kind));
  const names = kind === 'Node' ? select().map(({ metadata }) => metadata.name) : nodeName && [nodeName];
  if (names) settleNodes(kube, names);
  else settleOnce(kube);

  const token = query.get('continue');
  const after = token === null ? '' : Buffer.from(token, 'base64url').toString().slice(1);
  const rest = (nodeName === undefined ? select() : podsOn(kube, nodeName))
    .filter(({ metadata }) => namespace === undefined || metadata.namespace === namespace)
    .map((object) => ({ key: keyOf(object.metadata), object }))
    .filter(({ key }) => key > after)
    .sort((a, b) => (a.key < b.key ? -1 : 1));

  // Only a client that sends a limit has agreed to be paged.
  const asked = Number(query.get('limit'));
  const startsEmpty = token === null && conditionOf(kube.context, 'emptyPages');
  const most = startsEmpty ? 0 : (conditionOf(kube.context, 'pageSize') ?? asked);
  const page = asked > 0 ? rest.slice(0, Math.min(asked, most)) : rest;
  const next = page.length < rest.length ? Buffer.from(`>${page.at(-1)?.key ?? ''}`).toString('base64url') : undefined;
  return {
    apiVersion,
    kind: `${kind}List`,
    metadata: { resourceVersion: String(kube.state.version), continue: next },
    items: page.map(({ object }) => {
      if (kind === 'PodDisruptionBudget') return withStatus(kube, object);
      return kind === 'Node' ? listedNode(kube, object as Node) : object;
    }),
  };
}
