import { figure, printTable, type Row } from '../harness/figures.ts';
import { newNodeyard } from '../harness/nodeyard.ts';
import { groupWithNodes, idleReservations, mixedRequests } from '../harness/requests.ts';
import { yamlFile } from '../harness/scratch.ts';
import type { Usage } from '../harness/whole-process.ts';

type Work = (size: number) => Promise<Usage>;

const planGroups: Work = (size) => newNodeyard()(['plan', yamlFile(mixedRequests(size))]);
const applyGroups: Work = (size) => newNodeyard()(['apply', yamlFile(mixedRequests(size))]);
const applyNodes: Work = (size) => newNodeyard()(['apply', yamlFile([groupWithNodes(size)])]);

const deleteNodes: Work = async (size) => {
  const nodeyard = newNodeyard();
  await nodeyard(['apply', yamlFile([groupWithNodes(size)])]);
  return nodeyard(['delete', 'group-0', '--yes']);
};

const rollNodes: Work = async (size) => {
  const nodeyard = newNodeyard();
  await nodeyard(['apply', yamlFile([groupWithNodes(size)])]);
  return nodeyard(['upgrade', 'group-0', '--yes', '--world', yamlFile([{ publishImages: true }])]);
};

const rebalance: Work = async (size) => {
  const nodeyard = newNodeyard();
  const { requests, world } = idleReservations(size);
  await nodeyard(['apply', yamlFile(requests)]);
  return nodeyard(['rebalance', '--world', yamlFile([world])]);
};

async function tenfold(Work: string, size: number, work: Work): Promise<Row> {
  await work(1);
  const [one, few, many] = [await work(1), await work(size), await work(10 * size)];
  return {
    Work,
    Sizes: `${figure(size)}, ${figure(10 * size)}`,
    Seconds: `${figure(few.seconds)}, ${figure(many.seconds)}`,
    Times: (many.seconds / few.seconds).toFixed(1),
    'Less start-up': ((many.seconds - one.seconds) / (few.seconds - one.seconds)).toFixed(1),
    'Peak MB': `${figure(few.megabytes)}, ${figure(many.megabytes)}`,
    'Times the memory': (many.megabytes / few.megabytes).toFixed(1),
  };
}

printTable([
  await tenfold('`plan` of groups', 200, planGroups),
  await tenfold('`apply` of groups', 30, applyGroups),
  await tenfold("`apply` of one group's nodes", 100, applyNodes),
  await tenfold("`upgrade` of one group's nodes", 100, rollNodes),
  await tenfold("`delete` of one group's nodes", 100, deleteNodes),
  await tenfold('`rebalance` of reservations, each with a group', 20, rebalance),
]);
