import { stripVTControlCharacters } from 'node:util';
import wrapAnsi from 'wrap-ansi';
import { cached } from '../../shared/aws/cache.ts';

/** Messages quote files and AWS, neither of which may steer the terminal. */
export const printable = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, ' ');

const visibleLength = (text: string): number => stripVTControlCharacters(text).length;

/** Breaks at spaces. A word longer than a line, such as an ARN, stays whole so that it can be copied. */
export function wrap(text: string, width: number, first = '', rest = ' '.repeat(visibleLength(first))): string[] {
  const room = width - Math.max(visibleLength(first), visibleLength(rest));
  const lines = printable(text)
    .split('\n')
    .flatMap((paragraph) => {
      const indent = /^ */.exec(paragraph)?.[0] ?? '';
      // Measuring a line's width is a good part of printing a large plan, and these characters take one column each.
      if (paragraph.length <= room && /^[ -~→]*$/.test(paragraph)) return indent + paragraph.trim();
      const columns = Math.max(room - indent.length, 1);
      // Its groups also have most of their long lines in common.
      return cached(wrap, `${columns} ${paragraph}`, 60, () => wrapAnsi(paragraph, columns))
        .split('\n')
        .map((line) => indent + line);
    });
  return lines.map((line, index) => `${index === 0 ? first : rest}${line}`);
}

export const cut = (text: string, width: number): string =>
  text.length > width ? `${text.slice(0, width - 1)}…` : text;

/** Aligned columns. Where they do not fit, a first cell that is too long gets a line of its own. A lone cell is a heading. */
export function table(rows: string[][], width: number, indent = ''): string[] {
  const widths: number[] = [];
  for (const row of rows.filter(({ length }) => length > 1)) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, visibleLength(cell));
  }
  const others = widths.slice(1).reduce((sum, columnWidth) => sum + columnWidth + 2, 0);
  const firstWidth = Math.min(widths[0] ?? 0, Math.max(width - indent.length - others, 0));
  widths[0] = firstWidth;
  const aligned = (cells: string[]): string =>
    (
      indent + cells.map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - visibleLength(cell))).join('  ')
    ).trimEnd();
  return rows.flatMap(([first = '', ...cells]) =>
    cells.length === 0
      ? [indent + first]
      : visibleLength(first) > firstWidth
        ? [indent + first, aligned(['', ...cells])]
        : [aligned([first, ...cells])],
  );
}

export function duration(totalSeconds: number): string {
  const seconds = Math.max(0, Math.round(totalSeconds));
  const pair = (large: number, unit: string, small: number, smallUnit: string): string =>
    `${Math.floor(large)}${unit}${String(Math.floor(small)).padStart(2, '0')}${smallUnit}`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(seconds / 60, 'm', seconds % 60, 's');
  if (seconds < 86_400) return pair(seconds / 3600, 'h', (seconds % 3600) / 60, 'm');
  return pair(seconds / 86_400, 'd', (seconds % 86_400) / 3600, 'h');
}

/** `2027-01-02T09:30:00.000Z` as `2027-01-02 09:30Z`. */
export const moment = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)}Z`;

export function bar(part: number, whole: number, width: number): string {
  const filled = whole > 0 ? Math.round(Math.min(part / whole, 1) * width) : 0;
  return '█'.repeat(filled) + '░'.repeat(width - filled);
}
