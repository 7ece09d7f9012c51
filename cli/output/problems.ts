import type { Problem } from '../../shared/spec/problem.ts';
import type { Style } from './screen.ts';
import { printable, wrap } from './text.ts';

const MOST_SHOWN = 200;
const MOST_PLACES = 5;

const placeOf = ({ file, line, path }: Problem): string =>
  [file && [file, line].filter(Boolean).join(':'), path].filter(Boolean).join(' ');

/** One problem, and all the places that have it. */
function linesOf(alike: Problem[], { colors, width }: Style): string[] {
  const { severity, code, message } = alike[0] as Problem;
  const label = severity === 'error' ? colors.red(colors.bold('error')) : colors.yellow(colors.bold('warning'));
  const places = [...new Set(alike.map(placeOf).filter(Boolean))];
  const others = places.length > MOST_PLACES ? [`and ${places.length - MOST_PLACES} more, which --json lists`] : [];
  const placeLines = [...places.slice(0, MOST_PLACES), ...others].flatMap((place) =>
    wrap(place, width, '  ').map(colors.cyan),
  );
  return ['', `${label} ${colors.dim(printable(code))}`, ...placeLines, ...wrap(message, width, '  ')];
}

/** The groups of one file often have the same warning, which would bury the others. Each error is shown by itself. */
function warningsIn(problems: Problem[]): Problem[][] {
  const byText = new Map<string, Problem[]>();
  for (const problem of problems.filter(({ severity }) => severity === 'warning')) {
    const text = `${problem.code} ${problem.message}`;
    if (!byText.get(text)?.push(problem)) byText.set(text, [problem]);
  }
  return [...byText.values()];
}

/** Warnings come first, so that the errors are what stays on the screen. */
export function problemLines(problems: Problem[], style: Style): string[] {
  const errors = problems.filter(({ severity }) => severity === 'error').slice(0, MOST_SHOWN);
  const warnings = warningsIn(problems).slice(0, MOST_SHOWN - errors.length);
  const lines = [...warnings, ...errors.map((error) => [error])].flatMap((alike) => linesOf(alike, style));
  const hidden = problems.length - errors.length - warnings.flat().length;
  return hidden > 0 ? [...lines, '', `${hidden} more are not shown. --json lists them all.`] : lines;
}
