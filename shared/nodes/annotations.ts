import pMap from 'p-map';
import { annotate } from '../kube/nodes.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { NODES_AT_ONCE } from './drain.ts';
import { membersOf, type Survey } from './survey.ts';

/** The kubelet cannot set annotations, so they are put on each node after it has joined. */
export async function annotateNodes({ cluster, units }: Survey, { spec, annotated = {} }: GroupRecord): Promise<void> {
  const withdrawn = Object.fromEntries(Object.keys(annotated).map((key) => [key, null]));
  const wanted = { ...withdrawn, ...spec.annotations };
  const differing = membersOf(units).flatMap(({ node }) =>
    node && Object.entries(wanted).some(([key, value]) => (node.annotations[key] ?? null) !== value) ? [node] : [],
  );
  await pMap(differing, ({ name }) => annotate(cluster, name, wanted), NODES_AT_ONCE);
}
