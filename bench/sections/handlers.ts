// The handlers in this process, from the event to the answer. The work that they start is not timed.
import assert from 'node:assert/strict';
import { group } from '../../test/support/group.ts';
import { openYard } from '../../test/support/open-yard.ts';
import { sampleEvent } from '../harness/events.ts';
import { figure, median, millisecondsOf, printTable, repeat } from '../harness/figures.ts';
import { mixedRequests } from '../harness/requests.ts';

type Yard = Awaited<ReturnType<typeof openYard>>;
type Work = (yard: Yard, run: number, groups: number) => Promise<unknown>;

const RUNS = 3;
const idOf = (name: string): string => `111122223333/us-east-1/ml/${name}`;
const changed = (run: number) => group({ name: `new-${run}`, tags: { team: 'research' } });
const emitting =
  (name: string): Work =>
  (yard, run) =>
    yard.emit(sampleEvent(name, run));

const WORK: Record<string, Work> = {
  '`POST /plans`, every group': ({ api }, _, groups) => api.plan(mixedRequests(groups)),
  '`PUT` of a new group': ({ api }, run) => api.applyGroup(group({ name: `new-${run}` })),
  '`PUT` of an unchanged group': ({ api }, run) => api.applyGroup(group({ name: `new-${run}` })),
  '`GET` of a group': ({ api }) => api.getGroup(idOf('group-0')),
  '`GET .../timeline`': ({ api }) => api.timeline(idOf('group-0')),
  '`GET /groups`, every page': ({ api }) => api.allGroups(),
  '`POST .../scale`': ({ api }, run) => api.scaleGroup(idOf(`new-${run}`), 3),
  '`POST .../upgrade`': ({ api }, run) => api.upgradeGroup(idOf(`new-${run}`)),
  '`POST .../pause`': ({ api }, run) => api.pauseGroup(idOf(`new-${run}`)),
  '`POST .../resume`': ({ api }, run) => api.resumeGroup(idOf(`new-${run}`)),
  '`PUT` of a change, as a dry run': ({ api }, run) => api.applyGroup(changed(run), { dryRun: true }),
  '`PUT` of a change': ({ api }, run) => api.applyGroup(changed(run)),
  '`POST .../rollback`': ({ api }, run) => api.rollBackGroup(idOf(`new-${run}`)),
  '`GET /cost`': ({ api }) => api.cost(),
  '`DELETE` of a group': ({ api }, run) => api.deleteGroup(idOf(`new-${run}`)),
  '`POST /rebalances`': ({ api }) => api.startRebalance({ dryRun: true }),
  '`GET /doctor`': ({ api }) => api.doctor({ region: 'us-east-1', cluster: 'ml' }),
  'Event: group requested': (yard, run) =>
    yard.emit({ ...sampleEvent('node-group-requested', run), detail: { request: group({ name: `asked-${run}` }) } }),
  'Event: account vended': emitting('control-tower-account-created'),
  'Event: Capacity Block delivered': emitting('capacity-block-delivered'),
  'Event: interruption warning': emitting('capacity-interruption-warning'),
};

async function figuresWith(groups: number): Promise<Map<string, string>> {
  const yard = await openYard({ schedules: [], keepsHistory: false, config: { limits: { concurrency: groups } } });
  const tableOperations = new Set<string>();
  let reads = 0;
  yard.aws.intercept(async ({ service, operation }, proceed) => {
    if (service !== 'dynamodb') return proceed();
    tableOperations.add(operation);
    const output: { Item?: object; Items?: object[] } = await proceed();
    reads += output.Items?.length ?? (output.Item ? 1 : 0);
    return output;
  });

  const figures = new Map<string, string>();
  async function time(title: string, runs: number, work: Work): Promise<void> {
    const results = await repeat(runs, async (run) => {
      reads = 0;
      const result = { milliseconds: await millisecondsOf(() => work(yard, run, groups)), reads };
      await yard.settle();
      return result;
    });
    const milliseconds = median(results.map((result) => result.milliseconds));
    figures.set(title, `${figure(milliseconds)} / ${figure(median(results.map((result) => result.reads)))}`);
  }

  await time('`POST /fleets`, every group', 1, ({ api }) => api.applyFleet(mixedRequests(groups)));
  await time('Sweeper: the first look at every group', 1, () => yard.invoke('sweeper'));
  await time('Sweeper: between those', RUNS, () => yard.invoke('sweeper'));
  for (const [title, work] of Object.entries(WORK)) await time(title, RUNS, work);
  assert(!tableOperations.has('Scan'), 'The table was scanned.');
  yard.close();
  return figures;
}

await figuresWith(5);
const [small, large] = [await figuresWith(30), await figuresWith(300)];
console.log('Each pair is milliseconds / items read from the table. Nothing scanned it.\n');
printTable([...small].map(([Call, cell]) => ({ Call, '30 groups': cell, '300 groups': large.get(Call) ?? '' })));
