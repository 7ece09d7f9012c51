import type { CostReport, CostSums } from '../../shared/spec/api-cost.ts';
import { counted } from '../../shared/spec/counted.ts';
import { dollars, HOURS_IN_MONTH } from '../../shared/spec/dollars.ts';
import { paidTwiceLines, section, unreachedLines } from './rebalance.ts';
import type { Style } from './screen.ts';
import { bar, printable, table, wrap } from './text.ts';

const BAR_WIDTH = 10;

/** What the row without a key holds. */
export const keylessLabel = (by: string): string => (by.startsWith('tag:') ? '(no such tag)' : '(idle reservations)');

/** Ids lose the account and the region where all have the same. */
function labelsOf({ by, rows }: CostReport): string[] {
  const isTag = by.startsWith('tag:');
  const ids = isTag ? [] : rows.flatMap(({ key }) => key ?? []);
  const shared = /^[^/]+\/[^/]+\//.exec(ids[0] ?? '')?.[0] ?? '';
  const start = ids.every((id) => id.startsWith(shared)) ? shared.length : 0;
  return rows.map(({ key }) =>
    key === null ? keylessLabel(by) : printable(key.slice(start)).replaceAll('\n', ' ').trim() || '(empty)',
  );
}

/** The plus marks a sum that leaves something out. */
const totalText = ({ totalHourly, complete }: CostSums, hours = 1): string =>
  totalHourly === null ? dollars(null) : `${dollars(totalHourly * hours)}${complete ? '' : '+'}`;

function sumTable(report: CostReport, { colors, width }: Style): string[] {
  const { by, rows, totals } = report;
  const labels = labelsOf(report);
  const dearest = Math.max(...rows.map(({ totalHourly }) => totalHourly ?? 0));
  const figures = (sums: CostSums): string[] => [
    `${sums.nodes ?? 'unknown'}`,
    ...[sums.hourly, sums.reservedHourly, sums.idleCostHourly].map((part) => (part === 0 ? '-' : dollars(part))),
    totalText(sums),
  ];
  const lines = [['NODES', 'RUNNING', 'RESERVED', 'IDLE', 'AN HOUR'], ...[...rows, totals].map(figures)];
  const widths = (lines[0] ?? []).map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  const [heading = [], ...cells] = lines.map((line) => line.map((cell, column) => cell.padStart(widths[column] ?? 0)));
  return table(
    [
      [printable(by.startsWith('tag:') ? by : by.toUpperCase()), ...heading].map(colors.dim),
      ...rows.map((row, index) => [
        labels[index] ?? '',
        ...(cells[index] ?? []),
        colors[row.idleSlots ? 'yellow' : 'green'](bar(row.totalHourly ?? 0, dearest, BAR_WIDTH)),
      ]),
      ['Total', ...(cells.at(-1) ?? [])].map(colors.bold),
    ],
    width,
  );
}

function idleLines({ reservations }: CostReport, { width }: Style): string[] {
  return reservations
    .toSorted((a, b) => (b.idleCostHourly ?? 0) - (a.idleCostHourly ?? 0))
    .flatMap(({ id, account, zone, instanceType, kind, total, idle, idleCostHourly }) => {
      const cost = kind === 'capacity-block' ? 'prepaid' : `${dollars(idleCostHourly)} an hour`;
      return wrap(
        `${id}: ${cost}, ${idle} of ${total} ${instanceType} in ${zone}, account ${account}`,
        width,
        '  ',
        '    ',
      );
    });
}

export function costLines(report: CostReport, style: Style): string[] {
  const { totals, rows, unpriced } = report;
  const notes = [
    totals.totalHourly !== null &&
      `${totalText(totals)} an hour is ${totalText(totals, HOURS_IN_MONTH)} in a month of ${HOURS_IN_MONTH} hours.`,
    totals.prepaidNodes &&
      `Prepaid in Capacity Blocks, and counted only for volumes: ${counted(totals.prepaidNodes, 'node')}.`,
    'These are list prices, before any discount.',
  ];
  return [
    '',
    ...(rows.length > 0 ? sumTable(report, style) : ['There are no groups and no idle reservations.']),
    ...section('Idle reservations', idleLines(report, style), style),
    ...paidTwiceLines(report, style),
    ...unreachedLines(report, style),
    ...section(
      'Left out',
      unpriced.flatMap((reason) => wrap(reason, style.width, '  ', '    ')),
      style,
    ),
    ...(rows.length > 0 ? ['', ...wrap(notes.filter(Boolean).join(' '), style.width)] : []),
  ];
}
