import { toDotPath } from 'zod/v4/core';
import { type Problem, problem } from '../../problem.ts';
import { nodeGroupSchema } from '../node-group.ts';
import { fieldsOf, schemaAt } from './schema-walk.ts';
import { closest, FOREIGN_NAMES } from './suggestions.ts';

/** Where a field of exactly this name belongs, if it is only indented wrongly. */
function placeOf(name: string): string | undefined {
  const sections = fieldsOf(nodeGroupSchema);
  if (sections.has(name)) return `${name} at the top level`;
  const [section] = [...sections].find(([, schema]) => fieldsOf(schema).has(name)) ?? [];
  return section && `${section}.${name}`;
}

function advice(name: string, siblings: string[]): string {
  if (siblings.includes(name)) return 'It belongs to another type of step.';
  const foreign = closest(name, FOREIGN_NAMES.keys());
  const meant = closest(name, siblings) ?? placeOf(name) ?? (foreign && FOREIGN_NAMES.get(foreign));
  return meant ? `Did you mean ${meant}?` : `The fields here are ${siblings.join(', ')}.`;
}

export function unknownField(parent: PropertyKey[], name: string): Problem {
  const schema = schemaAt(nodeGroupSchema, parent);
  const siblings = schema ? [...fieldsOf(schema).keys()] : [];
  const path = toDotPath([...parent, name.slice(0, 100)]);
  const field = /^[\w-]{1,40}$/.test(name) && parent[0] !== 'userData' ? ` ${name}` : '';
  return problem('UnknownField', path, `Unknown field${field}. ${advice(name, siblings)}`);
}
