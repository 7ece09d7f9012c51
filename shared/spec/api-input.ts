import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { API_LIMITS } from './api-limits.ts';
import { Refusal } from './errors.ts';
import { type Problem, problem } from './problem.ts';

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code !== 'unrecognized_keys') return [problem('InvalidField', toDotPath(issue.path), issue.message)];
  return issue.keys.map((key) =>
    problem('UnknownField', toDotPath([...issue.path, key]), `${key} is not a known field.`),
  );
}

export function parseOrRefuse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (!result.success) throw new Refusal('invalid', result.error.issues.flatMap(problemsOf));
  return result.data;
}

const nestsDeeper = (value: unknown, levels: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1)));

export const tooLarge = (path: string, message: string): Refusal =>
  new Refusal('too-large', [problem('TooLarge', path, message)]);

/** Comes before any schema, so that none has to walk something huge. */
export function refuseOversized(request: unknown): void {
  const { nesting, requestBytes } = API_LIMITS;
  if (nestsDeeper(request, nesting)) throw tooLarge('', `The request nests more than ${nesting} levels deep.`);
  const bytes = Buffer.byteLength(JSON.stringify(request ?? null));
  if (bytes > requestBytes) throw tooLarge('', `The request has ${bytes} bytes as JSON. The limit is ${requestBytes}.`);
}

/** The same problems, seen from the document that holds their subject at `parent`. */
export const within = (parent: string, problems: Problem[]): Problem[] =>
  problems.map((found) => ({ ...found, path: found.path ? `${parent}.${found.path}` : parent }));

/** A path or a message may quote a request, which can be far larger than an answer or an event. Errors are kept first. */
export function cutShort(problems: Problem[], most: number, messageLength = 1000): Problem[] {
  const isWarning = ({ severity }: Problem) => Number(severity !== 'error');
  const kept =
    problems.length > most ? problems.toSorted((a, b) => isWarning(a) - isWarning(b)).slice(0, most) : problems;
  return kept.map((found) => ({
    ...found,
    path: found.path.slice(0, 400),
    message: found.message.slice(0, messageLength),
  }));
}

export const notFound = (code: string, message: string): Refusal =>
  new Refusal('not-found', [problem(code, '', message)]);
