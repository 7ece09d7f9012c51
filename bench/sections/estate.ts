// Applies 1,000 groups in 300 accounts under the default cap, then has the packaged sweeper go over them on real sockets.
import { nativeTime } from '../../sandbox/engine/time-globals.ts';
import { deleteItem } from '../../shared/store/items.ts';
import { cr, gpuGroup, holding, liveNodes, reservation } from '../../test/capacity/reserved.ts';
import { openYard } from '../../test/support/open-yard.ts';
import { printTable, type Row } from '../harness/figures.ts';
import { numbered } from '../harness/requests.ts';
import { applyAll } from './estate/apply.ts';
import { packageSweeper, sweepOnce } from './estate/packaged-sweeper.ts';
import { accountOf, GROUPS, requests } from './estate/requests.ts';
import { openWire } from './estate/wire.ts';

/** The first of them have four groups each, which makes 240. */
const SILENT_ACCOUNTS = 60;
const MINUTE = 60_000;

function expectThat(holds: boolean, what: string): void {
  if (holds) return;
  console.error(`It does not hold that ${what}.`);
  process.exitCode = 1;
}

const wire = await openWire(() => yard);
// The packaged sweeper lives in real time, so the virtual clock starts a day behind and never overtakes it.
const startsAt = nativeTime.now() - 24 * 60 * MINUTE;
let yard = await openYard({ keepsHistory: false, startsAt });
yard.aws.contextOf().cloud.served = wire.served;
const applied = await applyAll(yard, requests);
printTable([applied.row]);
expectThat(applied.holds, 'all became Ready within the cap, and under 1,000 write units a second on any key');

const snapshot = yard.snapshot();
yard.close();
yard = await openYard({ snapshot, keepsHistory: false, schedules: [], startsAt: nativeTime.now() - 15 * MINUTE });
const folder = await packageSweeper();

async function sweepRound(Clusters: string): Promise<Row> {
  await deleteItem(yard.host, { pk: 'installation', sk: 'sweep' });
  const inspected = new Set<string>();
  const began = performance.now();
  let wokenAfter: number | undefined;
  const stopCounting = yard.aws.intercept(({ operation, input }, proceed) => {
    const { pk, sk } = (input.Key ?? {}) as Record<string, { S: string }>;
    if (operation === 'GetItem' && sk?.S === 'nodes' && !yard.invocation) inspected.add(pk?.S ?? '');
    if (operation === 'StartExecution') wokenAfter ??= (performance.now() - began) / 1000;
    return proceed();
  });
  Object.assign(wire.counts, { calls: 0, mostSockets: 0 });
  const sweeps: Record<string, number>[] = [];
  while (sweeps.at(-1)?.DriftedGroups === undefined) sweeps.push(await sweepOnce(yard, folder, wire.awsUrl));
  stopCounting();

  const skipped = sweeps.reduce((sum, { SkippedWork = 0 }) => sum + SkippedWork, 0);
  expectThat(inspected.size === GROUPS && skipped === 0, 'the sweeper covers every group and skips none');
  return {
    Clusters,
    Inspected: inspected.size,
    Skipped: skipped,
    Sweeps: sweeps.length,
    Seconds: (performance.now() - began) / 1000,
    Calls: wire.counts.calls,
    'Most sockets': wire.counts.mostSockets,
    'Drain began after (s)': wokenAfter ?? '',
  };
}

const rows = [await sweepRound('All answer')];

// Its drain is due when the next sweep begins.
const blockEnd = nativeTime.now() + 45 * MINUTE;
const EndDate = new Date(blockEnd).toISOString();
yard.aws.addWorld(holding(reservation(1, 2, { ReservationType: 'capacity-block', StartDate: 'now', EndDate })));
await yard.apply(gpuGroup(2, { reservation: cr(1) }, { name: 'training' }));
expectThat(liveNodes(yard, 'training').length === 2, 'the Capacity Block is in use');
await yard.advance((nativeTime.now() - Date.now()) / 1000);
for (const account of numbered(SILENT_ACCOUNTS, accountOf)) wire.silentAccounts.add(account);
rows.push(await sweepRound('Those of 240 groups are silent'));
printTable(rows);

// EKS scales a managed group to zero 40 minutes before the end.
await yard.advance((blockEnd - 41 * MINUTE - Date.now()) / 1000);
expectThat(liveNodes(yard, 'training').length === 0, 'the Capacity Block is drained on time');
yard.close();
