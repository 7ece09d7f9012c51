import * as z from 'zod';

type Schema = z.core.$ZodType;

/** The forms in which a field may be written: its schema without defaults and conversions, and with unions opened. */
export function formsOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return formsOf(schema.unwrap());
  }
  if (schema instanceof z.ZodPipe) return formsOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(formsOf);
  return [schema];
}

const fieldsBySchema = new WeakMap<Schema, ReadonlyMap<string, Schema>>();

/** The named fields that may be written inside this one. */
export function fieldsOf(schema: Schema): ReadonlyMap<string, Schema> {
  const known = fieldsBySchema.get(schema);
  if (known) return known;
  const shapes = formsOf(schema).flatMap((form) => (form instanceof z.ZodObject ? [form.shape] : []));
  const fields = new Map(shapes.flatMap((shape) => Object.entries<Schema>(shape)));
  fieldsBySchema.set(schema, fields);
  return fields;
}

export const elementOf = (schema: Schema): Schema | undefined =>
  formsOf(schema).find((form) => form instanceof z.ZodArray)?.element;

export function schemaAt(root: Schema, path: readonly PropertyKey[]): Schema | undefined {
  let schema: Schema | undefined = root;
  for (const key of path) {
    if (schema) schema = typeof key === 'number' ? elementOf(schema) : fieldsOf(schema).get(String(key));
  }
  return schema;
}

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** YAML reads a field with nothing after its colon as null, where people mean that it is unset. */
export function withoutEmptyFields(schema: Schema, value: unknown): unknown {
  if (Array.isArray(value)) {
    const element = elementOf(schema);
    return element ? value.map((item) => withoutEmptyFields(element, item)) : value;
  }
  if (!isMapping(value)) return value;
  const fields = fieldsOf(schema);
  const entries = Object.entries(value).flatMap(([key, item]) => {
    const field = fields.get(key);
    if (!field) return [[key, item]];
    return item === null ? [] : [[key, withoutEmptyFields(field, item)]];
  });
  return Object.fromEntries(entries);
}
