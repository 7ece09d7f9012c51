import type { Grant, Power } from '../spec/operator-config/grant.ts';
import { type Problem, problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { IS_MODEST, openFields, powersByField } from './field-powers.ts';

export interface Need {
  path: string;
  power: Power | '*';
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** Looks no deeper than this: inside a free-form map, an empty list is a setting too. */
const isEmpty = (value: unknown): boolean =>
  isObject(value) && Object.values(value).every((member) => member === undefined);

/** `field` is `path` without its indexes. A field that nobody has classed takes every power. */
function needsAt(field: string, path: string, value: unknown): Need[] {
  if (value === undefined || isEmpty(value) || openFields.has(`${field}.*`)) return [];
  const powers = powersByField.get(field);
  if (powers) return IS_MODEST[field]?.(value) ? [] : powers.map((power) => ({ path, power }));
  if (Array.isArray(value)) return value.flatMap((item, index) => needsAt(field, `${path}[${index}]`, item));
  if (!isObject(value)) return openFields.has(field) ? [] : [{ path, power: '*' }];
  return Object.entries(value).flatMap(([key, member]) => needsAt(`${field}.${key}`, `${path}.${key}`, member));
}

export const needsOf = (spec: Spec): Need[] =>
  Object.entries(spec).flatMap(([field, value]) => needsAt(field, field, value));

export function missingPowers({ name, powers }: Grant, needs: Need[]): Problem[] {
  return needs
    .filter(({ power }) => !powers.includes('*') && !powers.includes(power))
    .map(({ path, power }) =>
      problem('PowerNotGranted', path, `${path} needs the power ${power}, which the grant ${name} lacks.`),
    );
}
