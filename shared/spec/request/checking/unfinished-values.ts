import { toDotPath } from 'zod/v4/core';
import { type Problem, problem } from '../../problem.ts';
import { isVerbatim, subjectOf } from './privacy.ts';

const VARIABLE = /\$\{[^{}]{1,100}\}|^\$[A-Z][A-Z0-9_]{1,100}|\{\{[^{}]{1,100}\}\}/;

const PLACEHOLDERS = [
  /<[A-Za-z][\w .-]{0,100}>/,
  /(^|:)x{12}(:|$)/i,
  /^(REPLACE|CHANGE)[-_]?ME/,
  /PLACEHOLDER/,
  /^YOUR[-_][A-Z]/,
];

function unfinished(text: string, path: string): Problem[] {
  const [variable] = VARIABLE.exec(text) ?? [];
  if (variable) {
    const advice = 'Write its value, or fill it in first with a tool such as envsubst.';
    return [problem('UnexpandedVariable', path, `${variable} is a variable that was not expanded. ${advice}`)];
  }
  return PLACEHOLDERS.some((pattern) => pattern.test(text))
    ? [problem('PlaceholderValue', path, `${subjectOf(text, path)} is a placeholder. Put in the real value.`)]
    : [];
}

const protoKey = (path: string): Problem =>
  problem('ReservedKey', path, '__proto__ cannot be used as a key, because JavaScript gives it a meaning. Rename it.');

/** Variables and placeholders in the values that are interpreted, and the one key that zod would drop in silence. */
export function unfinishedValues(value: unknown, keys: PropertyKey[] = []): Problem[] {
  if (typeof value === 'string') {
    const path = toDotPath(keys);
    return isVerbatim(path) ? [] : unfinished(value, path);
  }
  if (typeof value !== 'object' || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item, index) => unfinishedValues(item, [...keys, index]));
  return Object.entries(value).flatMap(([key, item]) => {
    const here = [...keys, key];
    if (key === '__proto__') return [protoKey(toDotPath(here))];
    const inKey = unfinishedValues(key, here);
    return inKey.length > 0 ? inKey : unfinishedValues(item, here);
  });
}
