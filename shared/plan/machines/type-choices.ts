import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { Spec } from '../../spec/request/node-group.ts';
import { MOST_TYPES } from '../../spec/request/rules/group-type.ts';
import { holdsFor } from '../adoption.ts';
import { unique } from '../compact.ts';
import { digest } from '../digest.ts';
import { found, type MachineFacts } from '../facts.ts';
import type { Pins } from '../types.ts';
import { nameOf } from './hardware.ts';
import { needsOf, typesForRequirements } from './requirements.ts';

export const fallbackTypes = (spec: Spec): string[] => spec.capacity.fallback?.instanceTypes ?? [];

/** Requirements are resolved once, for the fields that narrow them, so that a new type of AWS's changes nothing. */
export function typesChosenFor(spec: Spec): string {
  const { instanceTypes, instanceRequirements, zones, type, capacity } = spec;
  const requirements = instanceRequirements && [instanceRequirements, type, needsOf(spec)];
  return digest([instanceTypes, zones, capacity.fallback, requirements]);
}

export const pinnedTypes = (spec: Spec, { instanceTypes: pin }: Pins): string[] | undefined =>
  holdsFor(pin?.chosenFor, typesChosenFor(spec)) ? pin?.names : undefined;

/** The group's first choice of types, where it is known without a look at the whole catalogue. */
export const settledTypes = (spec: Spec, pins: Pins): string[] | undefined =>
  spec.instanceTypes.length > 0 || !spec.instanceRequirements ? spec.instanceTypes : pinnedTypes(spec, pins);

/** Unchecked counts as offered; a rule warns of it. */
export const isOffered = ({ offerings }: MachineFacts, type: string, zone: string): boolean =>
  offerings[type] === 'unchecked' || (found(offerings[type])?.includes(zone) ?? false);

/** Of the types that meet the requirements, those that the most zones offer. */
function widelyOffered(spec: Spec, machines: MachineFacts, zones: string[]): string[] {
  const names = typesForRequirements(spec, Object.values(machines.types)).map(nameOf);
  const reach = (name: string): number => zones.filter((zone) => isOffered(machines, name, zone)).length;
  const widest = Math.max(...names.map(reach));
  return names.filter((name) => reach(name) === widest).slice(0, MOST_TYPES[spec.type]);
}

/** The first choice, then each fallback type on its own. */
export function typeChoices(spec: Spec, machines: MachineFacts, pins: Pins, zones: string[]): string[][] {
  const first = settledTypes(spec, pins) ?? widelyOffered(spec, machines, zones);
  return [unique(first), ...fallbackTypes(spec).map((name) => [name])];
}

export const describedTypes = (names: string[], { types }: MachineFacts): InstanceTypeInfo[] =>
  names.flatMap((name) => (Object.hasOwn(types, name) ? (types[name] ?? []) : []));
