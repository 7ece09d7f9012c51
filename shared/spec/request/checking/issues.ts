import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { type Problem, problem } from '../../problem.ts';
import { isWithin } from '../field-path.ts';
import { MOST_PROBLEMS } from './limits.ts';
import { subjectOf } from './privacy.ts';
import { isMapping } from './schema-walk.ts';
import { closest } from './suggestions.ts';
import { unknownField } from './unknown-fields.ts';

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  object: 'a mapping',
  record: 'a mapping',
  string: 'text',
};

/** One more than is ever listed, so that the cut shows. */
const listable = <T>(items: readonly T[]): T[] => items.slice(0, MOST_PROBLEMS + 1);

function kindOf(value: unknown): string {
  if (value === null) return 'empty';
  if (typeof value === 'number' || typeof value === 'boolean') return `a ${typeof value}`;
  return TYPE_NAMES[Array.isArray(value) ? 'array' : typeof value] ?? typeof value;
}

function typeAdvice(expected: string[], input: unknown): string {
  if (typeof input === 'string') {
    const isQuoted =
      /^(-?\d+(\.\d+)?|true|false)$/.test(input) && expected.some((type) => /int|number|boolean/.test(type));
    if (isQuoted) return ' Remove the quotes.';
  }
  const isPair = typeof input === 'string' && /^[^\s:=]+[:=]\S/.test(input);
  if (isPair && expected.some((type) => /object|record/.test(type)))
    return ' Write key: value, with a space after the colon.';
  if (expected.includes('array') && typeof input !== 'object') return ' Put it in [brackets].';
  if (!expected.includes('string') || Array.isArray(input)) return '';
  if (input === null) return ' Write "" for empty text.';
  return isMapping(input) ? ' Text that holds ": " needs quotes in YAML.' : ' Put it in quotes.';
}

function wrongType(path: string, expected: string[], input: unknown): Problem {
  if (input === undefined) return problem('MissingField', path, `${path || 'A request'} is required.`);
  const wanted = [...new Set(expected.map((type) => TYPE_NAMES[type] ?? type))].join(', or ');
  const found = typeof input === 'number' && expected.includes('int') ? 'a fraction' : kindOf(input);
  return problem(
    'WrongType',
    path,
    `${path || 'A request'} must be ${wanted}, but is ${found}.${typeAdvice(expected, input)}`,
  );
}

function wrongChoice(path: string, choices: readonly unknown[], input: unknown): Problem {
  const list = choices.length > 1 ? `one of ${choices.join(', ')}` : String(choices[0]);
  const isTaint = isWithin(path, 'taints');
  if (input === undefined) {
    const message = isTaint ? 'A taint needs an effect, as in key=value:NoSchedule' : `${path} is required`;
    return problem(isTaint ? 'InvalidTaint' : 'MissingField', path, `${message}. Write ${list}.`);
  }
  const meant = typeof input === 'string' ? closest(input, choices.map(String)) : undefined;
  const message = `${subjectOf(input, path)} is not ${list}.${meant ? ` Did you mean ${meant}?` : ''}`;
  return problem(isTaint ? 'InvalidTaint' : 'InvalidChoice', path, message);
}

function outOfRange(path: string, issue: z.core.$ZodIssueTooBig | z.core.$ZodIssueTooSmall): Problem {
  const [inclusive, exclusive, limit] =
    issue.code === 'too_big' ? ['at most', 'below', issue.maximum] : ['at least', 'above', issue.minimum];
  const bound = `${issue.inclusive === false ? exclusive : inclusive} ${limit}`;
  if (issue.origin === 'array') return problem('OutOfRange', path, `The length of this list must be ${bound}.`);
  if (issue.origin === 'string') return problem('OutOfRange', path, `The length of this text must be ${bound}.`);
  return problem('OutOfRange', path, `${path} must be ${bound}, not ${subjectOf(issue.input, path)}.`);
}

/** The type that a form of a union wanted, when the value was of quite another. */
function typeWanted([first]: Issue[]): string | undefined {
  return first?.code === 'invalid_type' && first.path.length === 0 && first.expected !== 'int'
    ? first.expected
    : undefined;
}

function ofUnion(issue: z.core.$ZodIssueInvalidUnion, keys: PropertyKey[]): Problem[] {
  const path = toDotPath(keys);
  if (issue.discriminator && 'options' in issue && isMapping(issue.input)) {
    return [wrongChoice(path, issue.options ?? [], issue.input[issue.discriminator])];
  }
  const meantForm = issue.errors.find((issues) => typeWanted(issues) === undefined);
  if (meantForm) return problemsOf(meantForm, keys);
  return [
    wrongType(
      path,
      issue.errors.flatMap((issues) => typeWanted(issues) ?? []),
      issue.input,
    ),
  ];
}

function problemsOfIssue(issue: Issue, keys: PropertyKey[]): Problem[] {
  const path = toDotPath(keys);
  switch (issue.code) {
    case 'unrecognized_keys':
      return listable(issue.keys).map((name) => unknownField(keys, name));
    case 'invalid_union':
      return ofUnion(issue, keys);
    case 'invalid_key':
      return problemsOf(issue.issues, keys);
    case 'invalid_type':
      return [wrongType(path, [issue.expected], issue.input)];
    case 'invalid_value':
      return [wrongChoice(path, issue.values, issue.input)];
    case 'too_big':
    case 'too_small':
      return [outOfRange(path, issue)];
    case 'custom':
      return [problem(String(issue.params?.code), path, `${subjectOf(issue.input, path)} ${issue.message}`)];
    default:
      return [problem('InvalidFormat', path, `${issue.message}.`)];
  }
}

/** zod's issues in the product's words. They must come from a parse with `reportInput`. */
export const problemsOf = (issues: readonly Issue[], parent: PropertyKey[] = []): Problem[] =>
  listable(issues).flatMap((issue) => problemsOfIssue(issue, [...parent, ...issue.path]));
