import * as z from 'zod';
import { type Context, contextIn } from '../context.ts';
import type { WorldKind } from '../service.ts';
import { type Cloud, OWN_ACCOUNT } from '../state/cloud.ts';
import { type Conditions, conditionsSchema, timingsSchema } from '../state/conditions.ts';
import { own, type Table } from '../state/wire.ts';
import { isMapping, markStated, parseSetting, slipFor, WorldError } from './facts.ts';

const placeSchema = z.object({
  account: z
    .string('expected twelve digits in quotes')
    .regex(/^\d{12}$/, 'expected twelve digits')
    .optional(),
  region: z
    .string()
    .regex(/^[a-z]{2}(-[a-z]+)+-\d$/, 'expected a region such as us-east-1')
    .optional(),
});

const DEFAULT_REGION = 'us-east-1';

/** The AWS CLI prints these beside the facts. */
const IDLE_KEYS = ['NextToken', 'nextToken', 'IsTruncated', 'Marker', 'SseType'];
const CONDITION_KEYS = Object.keys(conditionsSchema.shape);
const OWN_KEYS = ['account', 'region', 'timings', ...CONDITION_KEYS];

function readConditions(entry: Record<string, unknown>, path: string, now: number): Conditions {
  const stated = Object.fromEntries(Object.entries(entry).filter(([key]) => CONDITION_KEYS.includes(key)));
  const conditions: Conditions = parseSetting(conditionsSchema, stated, path);
  for (const item of [...(conditions.shortages ?? []), ...(conditions.faults ?? [])]) {
    if (item.forSeconds) item.until = now + item.forSeconds * 1000;
  }
  return conditions;
}

function refuseUnknownKeys(entry: object, kinds: Table<WorldKind>, path: string): void {
  const known = [...OWN_KEYS, ...Object.keys(kinds)];
  const unknown = Object.keys(entry).find((key) => !known.includes(key) && !IDLE_KEYS.includes(key));
  if (unknown === undefined) return;
  const meant = slipFor(unknown, known);
  const advice = meant ? `Did you mean ${meant}?` : `A world takes ${known.join(', ')}.`;
  throw new WorldError(`${path}.${unknown}`, `unknown key. ${advice}`);
}

/** `describe-cluster` prints one cluster, and no list. */
function withClusterListed({ cluster, ...entry }: Record<string, unknown>): Record<string, unknown> {
  return cluster === undefined ? entry : { ...entry, Clusters: [entry.Clusters ?? [], cluster].flat() };
}

function addEntry(
  moment: Pick<Context, 'cloud' | 'now'>,
  kinds: Table<WorldKind>,
  written: unknown,
  path: string,
): void {
  if (!isMapping(written)) throw new WorldError(path, 'expected a mapping with account, region and facts');
  const entry = withClusterListed(written);
  refuseUnknownKeys(entry, kinds, path);
  const { cloud, now } = moment;
  const { account, region } = parseSetting(placeSchema, entry, path);
  const context = contextIn(moment, account ?? OWN_ACCOUNT, region ?? DEFAULT_REGION);

  const scope = account || region ? context.region : cloud;
  Object.assign(scope.conditions, readConditions(entry, path, now));
  if (entry.timings !== undefined) {
    const timings = isMapping(entry.timings) ? { ...cloud.timings, ...entry.timings } : entry.timings;
    cloud.timings = parseSetting(timingsSchema, timings, `${path}.timings`);
  }

  // Kinds are applied in the services' order, in which each comes after those that it refers to.
  const stated = Object.entries(kinds).filter(([key]) => own(entry, key) !== undefined);
  for (const [key] of stated) markStated(context, key);
  for (const [key, kind] of stated) kind(entry[key], `${path}.${key}`)(context);
}

/** A document is one entry or a list of them. It is tried on a copy first, so a bad one changes nothing. */
export function addWorld(cloud: Cloud, kinds: Table<WorldKind>, document: unknown, now: number): void {
  for (const target of [structuredClone(cloud), cloud]) {
    const moment = { cloud: target, now };
    if (!Array.isArray(document)) addEntry(moment, kinds, document, 'world');
    else for (const [index, entry] of document.entries()) addEntry(moment, kinds, entry, `world[${index}]`);
  }
}
