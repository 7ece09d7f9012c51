import { createColors } from 'picocolors';
import type { Problem } from '../../shared/spec/problem.ts';
import { hasErrors } from '../../shared/spec/problem.ts';
import type { GroupReport } from '../session/result.ts';
import { costSummary } from './group-cost.ts';
import { groupLines, type PlanView, planSummary } from './plan.ts';
import { problemLines } from './problems.ts';
import { wrap } from './text.ts';

/** GitHub takes 65,536 characters in a comment. */
const MOST_CHARACTERS = 20_000;
const PLAIN = { width: 110, colors: createColors(false) };

/** Nothing in a code block is markup, and no text can close a fence that is longer than its longest run of backticks. */
function block(title: string, language: string, lines: string[]): string[] {
  const whole = lines.join('\n').trim();
  if (!whole) return [];
  const text =
    whole.length > MOST_CHARACTERS ? `${whole.slice(0, MOST_CHARACTERS)}\n(cut short: run plan for the rest)` : whole;
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return ['', `**${title}**`, '', `${fence}${language}`, text, fence];
}

/** A plan for a pull request. All that comes from a file or from AWS stands in code blocks. */
export function markdownLines(
  groups: GroupReport[],
  problems: Problem[],
  consents: string[],
  view: PlanView,
): string[] {
  const changing = groups.filter(({ changes }) => changes.some(({ action }) => action !== 'none'));
  // A diff is coloured by the first character of its lines.
  const diff = changing
    .flatMap((group) => groupLines(group, view, PLAIN))
    .map((line) => line.replace(/^( +)([+-]) /, '$2$1 '));
  const cost = costSummary(changing);
  return [
    `### nodeyard: ${hasErrors(problems) ? 'refused' : planSummary(groups)}`,
    // Between two dollar signs, GitHub would see mathematics.
    ...(cost ? ['', `\`${cost}\``] : []),
    ...block('Problems', 'text', problemLines(problems, PLAIN)),
    ...block(
      'Needs consent',
      'text',
      consents.flatMap((reason) => wrap(reason, PLAIN.width)),
    ),
    ...block('Changes', 'diff', diff),
  ];
}
