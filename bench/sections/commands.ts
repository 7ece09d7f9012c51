import { join } from 'node:path';
import { figure, printTable, type Row, repeat } from '../harness/figures.ts';
import { eksctlFile, tfvarsFile } from '../harness/foreign-files.ts';
import { inRepository, newNodeyard } from '../harness/nodeyard.ts';
import { groupWithNodes, idleReservations, mixedRequests, requestsOf } from '../harness/requests.ts';
import { newFolder, yamlFile } from '../harness/scratch.ts';
import { typical, type Usage } from '../harness/whole-process.ts';

const row = (Command: string, { seconds, cpuSeconds, megabytes }: Usage): Row => ({
  Command,
  ms: seconds * 1000,
  'CPU ms': cpuSeconds * 1000,
  'Peak MB': megabytes,
});

/** Each run has a fresh sandbox, and the first an empty code cache too. */
async function alone(title: string, args: string[], runs = 5): Promise<Row> {
  const env = { XDG_CACHE_HOME: newFolder() };
  const first = await newNodeyard(env)(args);
  const usages = await repeat(runs, () => newNodeyard(env)(args));
  return { ...row(title, typical(usages)), 'First run, ms': first.seconds * 1000 };
}

const VIYA = ['--cluster', 'viya', '--region', 'us-east-1'];

printTable([
  await alone('`--help`', ['--help']),
  await alone('`init`', ['init']),
  await alone('`import`, eksctl, 1 group', ['import', eksctlFile(1)]),
  await alone('`import`, eksctl, 1,000 groups', ['import', eksctlFile(1000)], 1),
  await alone('`import`, tfvars, 5 pools', ['import', tfvarsFile(5), ...VIYA]),
  await alone('`import`, tfvars, 1,000 pools', ['import', tfvarsFile(1000), ...VIYA], 1),
  await alone('`plan`, 1 EFA group', ['plan', yamlFile(requestsOf('efa', 1))]),
  await alone('`apply`, 1 EFA group', ['apply', yamlFile(requestsOf('efa', 1))]),
  await alone('`plan`, 1,000 groups of 4 kinds', ['plan', yamlFile(mixedRequests(1000))], 3),
]);

/** One command after the other in one sandbox, whose first group has `nodes` nodes. */
async function aDayWith(groups: number, nodes: number): Promise<Map<string, Usage>> {
  const nodeyard = newNodeyard();
  const file = yamlFile([groupWithNodes(nodes), ...mixedRequests(groups).slice(1)]);
  const { requests, world } = idleReservations(Math.ceil(groups / 10));
  const saved = join(newFolder(), 'plan.json');
  const onNode = (verb: string) => async () => {
    const { output } = await nodeyard(['status', 'group-0', '--wide']);
    return ['node', verb, /\bi-[0-9a-f]{17}(?=.* Ready)/.exec(output)?.[0] ?? '', '--yes'];
  };
  const commands: Record<string, string[] | (() => Promise<string[]>)> = {
    '`apply --set`': ['apply', file, '--set', 'all'],
    '`apply`, no change': ['apply', file, '--set', 'all'],
    '`plan --prune --out`': ['plan', file, '--set', 'all', '--prune', '--out', saved],
    '`apply --plan`': ['apply', '--plan', saved],
    '`cost`': ['cost'],
    '`status`': ['status'],
    '`status GROUP --timeline`': ['status', 'group-0', '--timeline'],
    '`scale` to a half': ['scale', 'group-0', `${nodes / 2}`],
    '`upgrade` to a new image': ['upgrade', 'group-0', '--world', yamlFile([{ publishImages: true }])],
    '`rollback`': ['rollback', 'group-0', '--yes'],
    '`pause`': ['pause', 'group-0'],
    '`resume`': ['resume', 'group-0'],
    '`node reboot`': onNode('reboot'),
    '`node replace`': onNode('replace'),
    '`sandbox advance 1h`': ['sandbox', 'advance', '1h'],
    '`delete --dry-run`': ['delete', 'group-0', '--dry-run'],
    '`delete`': ['delete', 'group-0', '--yes'],
    '`emit` of a vended account': ['emit', inRepository('events/control-tower-account-created.json')],
    '`doctor`': ['doctor', '--region', 'us-east-1', '--cluster', 'ml'],
    '`freeze`': ['freeze', 'off'],
    '`rebalance`, with its set-up': ['rebalance', '--world', yamlFile([...requests, world])],
  };
  const usages = new Map<string, Usage>();
  for (const [title, args] of Object.entries(commands))
    usages.set(title, await nodeyard(Array.isArray(args) ? args : await args()));
  return usages;
}

await aDayWith(1, 2);
const [small, large] = [await aDayWith(1, 2), await aDayWith(100, 20)];
const cell = (usage?: Usage) => (usage ? `${figure(usage.seconds)} s, ${figure(usage.megabytes)} MB` : '');
printTable(
  [...small].map(([Command, usage]) => ({
    Command,
    '1 group of 2 nodes': cell(usage),
    '100 groups, one of 20 nodes': cell(large.get(Command)),
  })),
);
