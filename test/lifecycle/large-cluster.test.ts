import { describe, expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { scene, TYPES } from './support/scene.ts';

/** A cluster in which somebody else runs this many nodes, and a count of the bytes that it answers with. */
async function clusterOf(nodes) {
  const set = await scene({ keepsHistory: false, schedules: [] });
  await set.yard.apply(group({ name: 'others', type: 'self-managed', size: { min: nodes } }));
  const answered = { bytes: 0 };
  const { kubeTransport } = set.yard.aws;
  set.yard.aws.kubeTransport = async (request) => {
    const answer = await kubeTransport(request);
    answered.bytes += answer.body.length;
    return answer;
  };
  return { ...set, answered };
}

describe.each(TYPES)('a %s group', (type) => {
  test('is created, read, rolled and deleted without reading the nodes of others', async () => {
    const bytesAmong = async (nodes) => {
      const { yard, answered } = await clusterOf(nodes);
      await yard.apply(group({ type }));
      await yard.live('workers');
      expect((await yard.apply(group({ type, userData: { before: ['echo two'] } }))).state).toBe('Ready');
      await yard.delete('workers');
      return answered.bytes;
    };

    expect(await bytesAmong(100)).toBeLessThan(1.2 * (await bytesAmong(1)));
  });

  test('drains a node that has lost the labels by which it is selected', async () => {
    const { yard, cluster, instanceIds } = await scene();
    await yard.apply(group({ type }));
    for (const { name } of cluster.nodes()) cluster.object('Node', name).metadata.labels = {};
    for (const on of instanceIds()) cluster.addPod({ name: `pod-${on}`, on });

    expect((await yard.delete('workers')).state).toBe('Deleted');

    expect([cluster.evicted().length, cluster.killed()]).toEqual([2, []]);
  });

  test('counts such a node once its instance has had time to join', async () => {
    const { yard, cluster } = await scene();
    await yard.apply(group({ type }));
    await yard.advance(600);
    for (const { name } of cluster.nodes()) cluster.object('Node', name).metadata.labels = {};

    expect(await yard.live('workers')).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
  });
});

test('a managed group whose name is no label value is Ready all the same', async () => {
  const { yard } = await scene();

  expect(await yard.apply(group({ name: 'trailing_' }))).toMatchObject({ state: 'Ready', evidence: 'kubernetes' });
});
