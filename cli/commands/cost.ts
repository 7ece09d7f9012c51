import { stringify } from 'csv-stringify/sync';
import type { CostQuery, CostReport } from '../../shared/spec/api-cost.ts';
import { costLines, keylessLabel } from '../output/cost.ts';
import { printable } from '../output/text.ts';
import { refusal } from '../session/refusal.ts';
import { EXIT, type Result } from '../session/result.ts';
import type { Session } from '../session/session.ts';

const COLUMNS = [
  'groups',
  'nodes',
  'prepaidNodes',
  'idleSlots',
  'hourly',
  'reservedHourly',
  'idleCostHourly',
  'totalHourly',
  'paidTwiceCostHourly',
] as const;

/**
 * A spreadsheet would run text that starts like a formula, and turn an account id or a cost centre into a number.
 * Text that starts like a label of ours, or like text that has been marked, is marked too, so that no two keys look alike.
 */
const asText = (text: string): string => printable(text).replace(/^(?=\s*[=+\-@\d.('＝＋－＠])/, "'");

function csvOf({ by, rows }: CostReport): string {
  const records = rows.map((row) => [
    row.key === null ? keylessLabel(by) : asText(row.key),
    ...COLUMNS.map((column) => row[column] ?? 'unknown'),
    `${row.complete}`,
    'USD list prices',
  ]);
  // Quoted, text also stays in one cell where the separator is a semicolon.
  return stringify([[asText(by), ...COLUMNS, 'complete', 'basis'], ...records], { quoted_string: true, eof: false });
}

export async function run(
  session: Session,
  { csv, ...query }: Partial<CostQuery> & { csv?: boolean },
): Promise<Result> {
  const { screen, flags } = session;
  if (csv && flags.json) throw refusal('InvalidArguments', 'Choose one of --csv and --json.');
  screen.isDocument = Boolean(csv);
  const { groups, ...report } = await (await session.connect('read')).api.cost(query);
  screen.print(csv ? [csvOf({ ...report, groups })] : costLines({ ...report, groups }, screen));
  if (csv) {
    for (const { account, region, message } of report.unreachable) screen.note(`${account} ${region}: ${message}`);
    for (const reason of report.unpriced) screen.note(reason);
  }
  return { exit: EXIT.done, groups: groups.map((group) => ({ ...group, changes: [], problems: [] })), more: report };
}
