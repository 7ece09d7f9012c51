import pMap from 'p-map';
import { expect, test } from 'vitest';
import { annotate, cordon, listNodes, taintRetiring, uncordon } from '../../../shared/kube/nodes.ts';
import { beforeFirstWrite, must, refusingWrites, type Subject } from './subject.ts';

const OUT_OF_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

export function nodesContract(subject: () => Subject) {
  const addNode = (name: string, spec: object = {}, status: object = {}) =>
    must(
      subject().admin('POST', '/api/v1/nodes', { apiVersion: 'v1', kind: 'Node', metadata: { name }, spec, status }),
    );
  const read = (name: string) => must(subject().admin('GET', `/api/v1/nodes/${name}`));
  const summaryOf = async (name: string) => (await listNodes(subject().cluster)).find((node) => node.name === name);
  const taintsOf = async (name: string) => JSON.stringify((await read(name)).spec?.taints ?? []);

  test('a cordon keeps pods and load balancers away, is written once, and can be undone', async () => {
    const { cluster } = subject();
    await addNode('plain');

    await cordon(cluster, 'plain');
    await cordon(refusingWrites(cluster), 'plain');
    expect(await summaryOf('plain')).toMatchObject({ unschedulable: true, retiring: true });
    expect((await read('plain')).metadata.labels).toHaveProperty([OUT_OF_LOAD_BALANCERS]);

    await uncordon(cluster, 'plain');
    await uncordon(refusingWrites(cluster), 'plain');
    expect(await summaryOf('plain')).toMatchObject({ unschedulable: false, retiring: false });
    expect((await read('plain')).metadata.labels ?? {}).not.toHaveProperty([OUT_OF_LOAD_BALANCERS]);
  });

  test("undoing our cordon keeps an administrator's", async () => {
    const { cluster } = subject();
    await addNode('under-repair', { unschedulable: true });
    expect(await summaryOf('under-repair')).toMatchObject({ unschedulable: true, retiring: false });

    await cordon(cluster, 'under-repair');
    expect(await summaryOf('under-repair')).toMatchObject({ retiring: true });
    await uncordon(cluster, 'under-repair');

    expect(await summaryOf('under-repair')).toMatchObject({ unschedulable: true, retiring: false });
  });

  test('a taint that somebody adds at the same moment as ours survives, and survives the undoing', async () => {
    const { cluster, admin } = subject();
    await addNode('contested');
    const taints = [{ key: 'theirs', effect: 'NoSchedule' }];

    await taintRetiring(
      beforeFirstWrite(cluster, () => must(admin('PATCH', '/api/v1/nodes/contested', { spec: { taints } }))),
      'contested',
    );
    expect(await taintsOf('contested')).toMatch(/theirs.*nodeyard\/retiring/);
    expect(await summaryOf('contested')).toMatchObject({ unschedulable: false, retiring: true });

    await uncordon(cluster, 'contested');
    expect((await read('contested')).spec?.taints).toEqual(taints);
  });

  test('annotations are added to those that are there', async () => {
    const { cluster } = subject();
    await addNode('annotated');

    await annotate(cluster, 'annotated', { owner: 'research' });
    await annotate(cluster, 'annotated', { 'example.com/note': 'a "quoted"\nline' });
    await annotate(refusingWrites(cluster), 'annotated', { owner: 'research' });

    expect((await summaryOf('annotated'))?.annotations).toEqual({
      owner: 'research',
      'example.com/note': 'a "quoted"\nline',
    });
  });

  test('a node that goes away while it is being cordoned is no error', async () => {
    const { cluster, admin } = subject();
    await addNode('leaving');

    await cordon(
      beforeFirstWrite(cluster, () => must(admin('DELETE', '/api/v1/nodes/leaving'))),
      'leaving',
    );

    expect(await summaryOf('leaving')).toBeUndefined();
  });

  test('nodes are selected by a set of values of one label, and a sample is one short page', async () => {
    for (const name of ['ip-10-0-0-1.ec2.internal', 'i-0123456789abcdef0', 'unasked']) {
      const metadata = { name, labels: { 'kubernetes.io/hostname': name } };
      await must(subject().admin('POST', '/api/v1/nodes', { apiVersion: 'v1', kind: 'Node', metadata, spec: {} }));
    }
    const selector = 'kubernetes.io/hostname in (i-0123456789abcdef0,ip-10-0-0-1.ec2.internal,absent)';

    const names = (await listNodes(subject().cluster, selector)).map(({ name }) => name);

    expect(names.sort()).toEqual(['i-0123456789abcdef0', 'ip-10-0-0-1.ec2.internal']);
    expect(await listNodes(subject().cluster, selector, 1)).toHaveLength(1);
    await expect(listNodes(subject().cluster, 'kubernetes.io/hostname in (trailing-)')).rejects.toThrow(/parse/);
  });

  test('readiness is read by provider id, over more nodes than fit on a page', async () => {
    const idOf = (index: number) => `i-${index.toString(16).padStart(17, '0')}`;
    const statusOf = (index: number) => ({
      conditions: [{ type: 'Ready', status: ['True', 'False', 'Unknown'][index % 3], message: `state ${index % 3}` }],
      allocatable: { 'vpc.amazonaws.com/efa': '32' },
    });
    const add = (index: number) =>
      addNode(`many-${index}`, { providerID: `aws:///us-east-1a/${idOf(index)}` }, statusOf(index));
    await pMap(Array(510).keys(), add, { concurrency: 8 });
    await addNode('fargate', { providerID: 'aws:///us-east-1a/0a1b2c/fargate-ip-10-0-0-1.ec2.internal' });

    const instances = (await listNodes(subject().cluster)).filter(({ instanceId }) => instanceId);

    expect(new Set(instances.map(({ instanceId }) => instanceId)).size).toBe(510);
    expect(instances.filter(({ ready }) => ready)).toHaveLength(170);
    expect(instances.find(({ instanceId }) => instanceId === idOf(509))).toMatchObject({
      name: 'many-509',
      ready: false,
      notReadyReason: 'state 2',
      allocatable: { 'vpc.amazonaws.com/efa': '32' },
    });
  });
}
