import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { type Problem, problem } from '../../problem.ts';
import { problemsOf } from './issues.ts';
import { fieldsOf, formsOf, isMapping } from './schema-walk.ts';
import { closest } from './suggestions.ts';

type Schema = z.core.$ZodType;
export type Keys = (string | number)[];

/** A name that the schema of another program's settings does not list. */
export interface Stranger {
  keys: Keys;
  /** The listed name that it is most likely a slip for. */
  meant?: string;
}

function innerSchema(schema: Schema, key: string | number): Schema | undefined {
  const forms = formsOf(schema);
  if (typeof key === 'number') return forms.find((form) => form instanceof z.ZodArray)?.element;
  return fieldsOf(schema).get(key) ?? forms.find((form) => form instanceof z.ZodRecord)?.valueType;
}

/** Where a name belongs that was only put one table too high. */
function placeOf(name: string, fields: ReadonlyMap<string, Schema>): string | undefined {
  const [section] = [...fields].find(([, schema]) => fieldsOf(schema).has(name)) ?? [];
  return section && `${section}.${name}`;
}

export function strangersIn(schema: Schema, value: unknown, parent: Keys = []): Stranger[] {
  if (!isMapping(value) && !Array.isArray(value)) return [];
  const fields = fieldsOf(schema);
  const entries: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, item]) => {
    const keys = [...parent, key];
    const inner = innerSchema(schema, key);
    if (inner) return strangersIn(inner, item, keys);
    if (typeof key === 'number' || fields.size === 0) return [];
    return [{ keys, meant: placeOf(key, fields) ?? closest(key, fields.keys()) }];
  });
}

/** In a merge, null takes a setting away. */
const withoutNulls = (value: unknown): unknown =>
  isMapping(value)
    ? Object.fromEntries(
        Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
      )
    : value;

/** Wrong values, and names that are slips. Any other unknown name may belong to a newer release of the program. */
export function foreignProblems(schema: Schema, value: unknown, parent: Keys): Problem[] {
  const { error } = z.safeParse(schema, withoutNulls(value), { reportInput: true });
  const slips = strangersIn(schema, value, parent).flatMap(({ keys, meant }) =>
    meant ? [problem('UnknownField', toDotPath(keys), `Unknown field. Did you mean ${meant}?`)] : [],
  );
  return [...problemsOf(error?.issues ?? [], parent), ...slips];
}

/** The settings in the types that their program reads. What is wrong or unknown stays as it was written. */
export function wellTyped<Value>(schema: Schema, value: Value): Value {
  if (!isMapping(value)) return (z.safeParse(schema, value).data ?? value) as Value;
  const entries = Object.entries(value).map(([key, item]) => {
    const inner = innerSchema(schema, key);
    return [key, inner ? wellTyped(inner, item) : item];
  });
  return Object.fromEntries(entries);
}
