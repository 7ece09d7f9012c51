// What users wait for, and what their cluster has to bear, both on the virtual clock.
import assert from 'node:assert/strict';
import { rehearse } from '../../sandbox/aws/rehearsal.ts';
import { group } from '../../test/support/group.ts';
import { openYard } from '../../test/support/open-yard.ts';
import { printTable, type Row } from '../harness/figures.ts';

const NODES = 64;
const TYPES = ['managed', 'self-managed'];

const open = () => openYard({ schedules: [], keepsHistory: false });

/** Each node has two pods that take 30 s to end, under a budget of a quarter. */
async function minutesToRoll(type: string, update: object): Promise<number> {
  const yard = await open();
  const request = group({ type, size: { min: NODES }, update });
  await yard.apply(request);
  const workloads = [{ name: 'web', replicas: 2 * NODES, budget: { maxUnavailable: '25%' } }];
  yard.aws.addWorld({ Kubernetes: [{ cluster: 'ml', workloads }] });
  await yard.advance(60);
  const rehearsal = rehearse(yard.aws);
  const { state } = await yard.apply({ ...request, userData: { before: ['echo two'] } });
  const { seconds, fewestReady, podsKilled } = rehearsal();
  assert.deepEqual([state, Object.values(fewestReady), podsKilled], ['Ready', [NODES], 0]);
  yard.close();
  return seconds / 60;
}

/** By type, the bytes that the cluster answers with while a group of four is created among others' nodes. */
async function bytesAmong(nodes: number): Promise<number[]> {
  const yard = await open();
  await yard.apply(group({ name: 'others', type: 'self-managed', size: { min: nodes } }));
  const { kubeTransport } = yard.aws;
  const bytes: number[] = [];
  for (const [index, type] of TYPES.entries()) {
    yard.aws.kubeTransport = async (request) => {
      const answer = await kubeTransport(request);
      bytes[index] = (bytes[index] ?? 0) + Buffer.byteLength(answer.body);
      return answer;
    };
    assert.equal((await yard.apply(group({ name: type, type, size: { min: 4 } }))).evidence, 'kubernetes');
  }
  yard.close();
  return bytes;
}

const rolls: Row[] = [];
for (const type of TYPES) {
  const oneByOne = await minutesToRoll(type, type === 'managed' ? { maxUnavailable: 1 } : { maxSurge: 1 });
  const byDefault = await minutesToRoll(type, {});
  rolls.push({
    [`Roll of ${NODES} nodes`]: type,
    'One at a time, minutes': oneByOne,
    'By default': byDefault,
    'Times faster': (oneByOne / byDefault).toFixed(1),
  });
}
printTable(rolls);

const [small, large] = [await bytesAmong(50), await bytesAmong(5000)];
printTable(
  TYPES.map((type, index) => ({
    'Create of 4 nodes': type,
    'Bytes among 50 nodes': small[index] ?? 0,
    'Among 5,000': large[index] ?? 0,
    Times: ((large[index] ?? 0) / (small[index] ?? 0)).toFixed(2),
  })),
);
