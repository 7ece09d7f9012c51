import type * as z from 'zod';
import requestSchema from '../../schemas/node-group.schema.json' with { type: 'json' };
import { flagOf, isNull, numberOf, plainValue, type Scalar, type SourceNode } from './source-node.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const isSchema = (value: unknown): value is Schema => typeof value === 'object' && value !== null;

function alternatives(schemas: unknown[]): Schema[] {
  return schemas.filter(isSchema).flatMap((schema) => {
    const choices = schema.anyOf ?? schema.oneOf;
    return choices ? alternatives(choices) : [schema];
  });
}

function typedScalar(value: Scalar, text: string, schemas: Schema[]): Scalar {
  const types: unknown[] = schemas.flatMap(({ type }) => type).map((type) => (type === 'integer' ? 'number' : type));
  if (types.includes(typeof value) || types.includes('null')) return value;
  if (types.includes('string')) return value === null ? '' : text;
  if (types.includes('boolean')) return flagOf(text) ?? value;
  return types.includes('number') ? (numberOf(text) ?? value) : value;
}

function typed(node: SourceNode, schemas: Schema[]): unknown {
  if (schemas.length === 0) return plainValue(node);
  if (node.kind === 'scalar') return typedScalar(node.value, node.text, schemas);
  if (node.kind === 'list') {
    const itemSchemas = alternatives(schemas.map(({ items }) => items));
    return node.items.map((item) => typed(item, itemSchemas));
  }
  const entries = [...node.entries].flatMap(([key, item]) => {
    const named = schemas.filter(({ properties = {} }) => Object.hasOwn(properties, key));
    if (named.length > 0 && isNull(item)) return [];
    const itemSchemas = schemas.map((schema) =>
      named.includes(schema) ? schema.properties?.[key] : schema.additionalProperties,
    );
    return [[key, typed(item, alternatives(itemSchemas))]];
  });
  return Object.fromEntries(entries);
}

/**
 * Lets the schema, not YAML, decide what an unquoted value is: where a request takes text, `012345678901`, `1.30`
 * and `true` stay as written. A field with nothing after it counts as absent.
 */
export function requestOf(node: SourceNode): Record<string, unknown> {
  return typed(node, alternatives([requestSchema])) as Record<string, unknown>;
}
