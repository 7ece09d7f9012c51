import * as z from 'zod';
import { nodeGroupSchema } from '../node-group.ts';
import type { Draft } from '../rules/rule.ts';
import { elementOf, fieldsOf, formsOf, isMapping } from './schema-walk.ts';

type Schema = z.core.$ZodType;

function soundFields(fields: ReadonlyMap<string, Schema>, value: Record<string, unknown>): Record<string, unknown> {
  const entries = [...fields].map(([name, field]) => [name, salvage(field, value[name])]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** Broken entries become holes, which `flatMap` skips, so that the others keep their index. */
function soundEntries(element: Schema, list: unknown[]): unknown[] {
  const entries = new Array(list.length);
  for (const [index, item] of list.entries()) {
    const sound = salvage(element, item);
    if (sound !== undefined) entries[index] = sound;
  }
  return entries;
}

function soundPairs(schema: Schema, map: Record<string, unknown>): Record<string, unknown> {
  const pairs = Object.entries(map).map(([key, item]) => z.safeParse(schema, { [key]: item }).data ?? {});
  return Object.assign({}, ...pairs);
}

function salvage(schema: Schema, value: unknown): unknown {
  const whole = z.safeParse(schema, value);
  if (whole.success) return whole.data;

  const [form, ...otherForms] = formsOf(schema);
  const element = elementOf(schema);
  if (element && Array.isArray(value)) return soundEntries(element, value);
  if (form instanceof z.ZodRecord && isMapping(value)) return soundPairs(form, value);
  if (form instanceof z.ZodObject && otherForms.length === 0 && isMapping(value)) {
    const fields = fieldsOf(schema);
    const sound = soundFields(fields, value);
    const isComplete = [...fields].every(([name, field]) => name in sound || z.safeParse(field, undefined).success);
    if (isComplete) return sound;
  }
  return z.safeParse(schema, undefined).data;
}

/** What is sound in a request that failed its schema, so that the rules between fields can be checked in the same pass. */
export const salvageDraft = (request: Record<string, unknown>): Draft =>
  soundFields(fieldsOf(nodeGroupSchema), request) as Draft;
