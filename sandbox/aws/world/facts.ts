import type { $SchemaRef } from '@smithy/types';
import { closest, distance } from 'fastest-levenshtein';
import type * as z from 'zod';
import { holderOf } from '../assume.ts';
import type { Context } from '../context.ts';
import type { WorldKind } from '../service.ts';
import { type Shape, shapeOf } from '../wire/shape.ts';

export class WorldError extends Error {
  override name = 'WorldError';
  readonly path: string;

  constructor(path: string, problem: string) {
    super(`${path}: ${problem}`);
    this.path = path;
  }
}

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The known name that `name` is probably a slip for. */
export function slipFor(name: string, known: string[]): string | undefined {
  const nearest = closest(name, known);
  return nearest && distance(name.toLowerCase(), nearest.toLowerCase()) <= 2 ? nearest : undefined;
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

/** The AWS CLI prints ISO 8601 or epoch seconds. `now+2d` keeps an example from going out of date. */
function readTime(value: unknown, path: string): number {
  if (typeof value === 'number') return value * 1000;
  const relative = /^now(?:([+-]\d+)([smhd]))?$/.exec(String(value));
  if (relative) return Date.now() + Number(relative[1] ?? 0) * (UNIT_SECONDS[relative[2] ?? 's'] ?? 1) * 1000;
  const time = new Date(value as string).getTime();
  if (Number.isNaN(time)) throw new WorldError(path, 'expected a time such as 2027-03-01T11:30:00Z or now+2d');
  return time;
}

function readMembers(shape: Shape & { kind: 'structure' }, value: Record<string, unknown>, path: string): object {
  const fields: Record<string, unknown> = {};
  for (const [name, field] of Object.entries(value)) {
    const member = shape.members.get(name);
    if (member && field !== null) fields[name] = read(member.shape(), field, `${path}.${name}`);
    // A newer CLI prints fields that this SDK does not know, so only a near miss is an error.
    const meant = member ? undefined : slipFor(name, [...shape.members.keys()]);
    if (meant) throw new WorldError(`${path}.${name}`, `unknown field. Did you mean ${meant}?`);
  }
  return fields;
}

function read(shape: Shape, value: unknown, path: string): unknown {
  if (shape.kind === 'document') return value;
  if (shape.kind === 'timestamp') return readTime(value, path);
  if (shape.kind === 'list') {
    if (!Array.isArray(value)) throw new WorldError(path, 'expected a list');
    return value.map((item, index) => read(shape.item.shape(), item, `${path}[${index}]`));
  }
  if (shape.kind === 'structure' || shape.kind === 'map') {
    if (!isMapping(value)) throw new WorldError(path, 'expected a mapping');
    return shape.kind === 'structure' ? readMembers(shape, value, path) : { ...value };
  }
  // The AWS CLI prints policy documents as JSON, where the API has text.
  if (path.endsWith('Document') && isMapping(value)) return JSON.stringify(value);
  // A file's reader keeps every `Value` as it was written, since a tag's is text. Only the shape tells a quota's from that.
  if (shape.kind === 'number' && path.endsWith('.Value') && typeof value === 'string' && /\d/.test(value)) {
    if (Number.isFinite(Number(value))) return Number(value);
  }
  if (typeof value !== shape.kind) throw new WorldError(path, `expected a ${shape.kind}, not ${JSON.stringify(value)}`);
  return value;
}

/** A value in the shape that the AWS CLI prints, as the simulator holds it. */
export function readFact<T>(schema: $SchemaRef, required: (keyof T & string)[], value: unknown, path: string): T {
  const fact = read(shapeOf(schema), value, path) as T;
  const absent = required.find((name) => fact[name] === undefined);
  if (absent) throw new WorldError(path, `${absent} is required`);
  return fact;
}

export function markStated(context: Context, kind: string): void {
  const { stated } = holderOf(context, kind);
  if (!stated.includes(kind)) stated.push(kind);
}

/** A list in the shape that the AWS CLI prints. `schema` is the SDK's for one item, such as `Subnet$`. */
export function facts<T>(
  schema: $SchemaRef,
  required: (keyof T & string)[],
  add: (context: Context, fact: T, path: string) => void,
): WorldKind {
  return (value, path) => {
    if (!Array.isArray(value)) throw new WorldError(path, 'expected a list');
    const items = value.map((item, index) => readFact<T>(schema, required, item, `${path}[${index}]`));
    return (context) => {
      for (const [index, item] of items.entries()) add(context, item, `${path}[${index}]`);
    };
  };
}

export function parseSetting<T>(schema: z.ZodType<T>, value: unknown, path: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const steps = issue?.path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  throw new WorldError(`${path}${steps?.join('')}`, issue?.message ?? 'not valid');
}

/** A key of the sandbox's own, for which AWS has no shape. */
export function setting<T>(schema: z.ZodType<T>, apply: (context: Context, value: T) => void): WorldKind {
  return (value, path) => {
    const parsed = parseSetting(schema, value, path);
    return (context) => apply(context, parsed);
  };
}
