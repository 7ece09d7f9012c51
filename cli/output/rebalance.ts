import { counted } from '../../shared/spec/counted.ts';
import { dollars, HOURS_IN_MONTH } from '../../shared/spec/dollars.ts';
import type { RebalanceAction, RebalanceReport, ReservationUse } from '../../shared/spec/rebalance.ts';
import type { Style } from './screen.ts';
import { bar, moment, table, wrap } from './text.ts';

const OUTCOME_COLORS = { planned: 'cyan', done: 'green', deferred: 'yellow', failed: 'red' } as const;

const rounded = (hours: number): string => String(Math.round(hours * 10) / 10);

function reservationLines(use: ReservationUse, { colors, width }: Style): string[] {
  const usage = colors[use.idle > 0 ? 'yellow' : 'green'](bar(use.used, use.total, 16));
  const facts = [
    `${use.kind}, ${use.state}, ${use.zone} (${use.zoneId}), owner ${use.owner}`,
    use.kind === 'capacity-block'
      ? 'prepaid'
      : use.idle > 0 && `idle cost ${dollars(use.idleCostHourly)}${use.idleCostHourly ? ' an hour' : ''}`,
    use.idleSlotHours > 0 && `${rounded(use.idleSlotHours)} idle slot-hours so far`,
    use.state === 'scheduled' && use.startsAt && `starts ${moment(use.startsAt)}`,
    use.groups.length > 0 &&
      `used by ${use.groups.map(({ id, nodes }) => `${id.split('/').at(-1)} (${nodes})`).join(', ')}`,
  ];
  return [
    ...table(
      [[colors.bold(use.id), use.instanceType.padEnd(14), usage, `${use.used}/${use.total} used, ${use.idle} idle`]],
      width,
    ),
    ...wrap(facts.filter(Boolean).join('; '), width, '  ').map(colors.dim),
    ...(use.endsSoon && use.endsAt ? [colors.red(`  ends soon: ${moment(use.endsAt)}`)] : []),
  ];
}

function actionLines(action: RebalanceAction, { colors, width }: Style): string[] {
  const { kind, group, reservations, slots, disruptedNodes, reason, outcome, detail } = action;
  const effect = [counted(slots, 'slot'), disruptedNodes > 0 && `${counted(disruptedNodes, 'node')} disrupted`];
  const subject = group ?? reservations.join(' to ');
  return [
    ...wrap(
      `${kind} ${subject} (${effect.filter(Boolean).join(', ')})`,
      width,
      `  ${colors[OUTCOME_COLORS[outcome]](outcome.padEnd(9))}`,
    ),
    ...wrap([reason, detail].filter(Boolean).join(' '), width, ' '.repeat(11)).map(colors.dim),
  ];
}

export const section = (title: string, lines: string[], { colors }: Style): string[] =>
  lines.length > 0 ? ['', colors.bold(title), ...lines] : [];

export function paidTwiceLines({ paidTwice }: Pick<RebalanceReport, 'paidTwice'>, style: Style): string[] {
  const lines = paidTwice.flatMap(({ group, nodes, reservations, costHourly }) => {
    const text = `${group}: ${counted(nodes, 'On-Demand node')} beside idle slots in ${reservations.join(', ')}`;
    return wrap(`${text}${costHourly ? `, for ${dollars(costHourly)} an hour` : ''}`, style.width, '  ', '    ');
  });
  return section('Paid for twice', lines, style);
}

export function unreachedLines({ unreachable }: Pick<RebalanceReport, 'unreachable'>, style: Style): string[] {
  const lines = unreachable.flatMap(({ account, region, message }) =>
    wrap(`${account} ${region}: ${message}`, style.width, '  ', '    '),
  );
  return section('Not reached', lines, style);
}

function dollarLines({ totals, note, unpriced = [] }: RebalanceReport, { colors, width }: Style): string[] {
  if (totals.slots === 0) return [];
  const rate = (hourly?: number | null): string =>
    hourly ? `${dollars(hourly)} an hour (${dollars(hourly * HOURS_IN_MONTH)} a month)` : dollars(hourly);
  const sums = [
    `${note ? 'To be recovered' : 'Recovered'}: ${rate(totals.recoveredCostHourly)} at list prices.`,
    `${note ? 'Idle' : 'Still idle'}: ${rate(totals.idleCostHourly)}.`,
  ];
  return [
    ...sums.flatMap((text) => wrap(text, width)),
    ...unpriced.flatMap((text) => wrap(text, width)).map(colors.yellow),
  ];
}

export function rebalanceLines(report: RebalanceReport, style: Style): string[] {
  const { colors, width } = style;
  const { totals, reservations, actions } = report;
  const sums = [
    `${totals.used} of ${counted(totals.slots, 'slot')} used, ${totals.idle} idle`,
    `${rounded(totals.idleSlotHours)} idle slot-hours since the last run`,
    `${counted(totals.nodesPaidTwice, 'node')} paid for twice`,
    `${totals.endingSoon} ending soon`,
  ];
  return [
    '',
    ...(reservations.length > 0
      ? reservations.flatMap((use) => reservationLines(use, style))
      : ['There are no reservations.']),
    ...paidTwiceLines(report, style),
    ...unreachedLines(report, style),
    ...section(
      report.dryRun ? 'Actions (dry run: none was taken)' : 'Actions',
      actions.length > 0 ? actions.flatMap((action) => actionLines(action, style)) : ['  Nothing to do.'],
      style,
    ),
    '',
    ...(report.note ? wrap(report.note, width).map(colors.yellow) : []),
    ...wrap(`${sums.join('; ')}.`, width),
    ...dollarLines(report, style),
  ];
}
