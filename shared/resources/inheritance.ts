import { compact } from '../plan/compact.ts';
import type { Unit } from '../plan/types.ts';
import { HINT_PREFIX } from '../plan/units/autoscaler.ts';
import type { LiveUnit } from './live-unit.ts';
import type { Scope } from './scope.ts';
import { wasWithdrawn } from './scope.ts';

/** These name the unit itself, or the tool that made it. */
export const isToolsTag = (key: string): boolean => /^(aws:|eks:|nodeyard:|(alpha\.)?eksctl\.)/.test(key);

/** Of an ASG's settings, those that no request has a field for. */
const UNREQUESTED = [
  'AvailabilityZoneDistribution',
  'DefaultCooldown',
  'DefaultInstanceWarmup',
  'HealthCheckGracePeriod',
  'HealthCheckType',
  'InstanceMaintenancePolicy',
  'PlacementGroup',
  'TerminationPolicies',
] as const;

/** A unit that replaces an adopted one starts with the tags and settings that others gave that one. */
export function inheritFrom(scope: Scope, old: LiveUnit, unit: Unit): Unit {
  const isOthers = (key = '') => !isToolsTag(key) && !key.startsWith(HINT_PREFIX) && !wasWithdrawn(scope, `tag ${key}`);
  if (old.type !== unit.type) return unit;
  if (unit.type === 'managed') {
    const tags = Object.fromEntries(Object.entries(old.tags).filter(([key]) => isOthers(key)));
    return { ...unit, input: { ...unit.input, tags: { ...tags, ...unit.input.tags } } };
  }
  const { Tags: own = [] } = unit.input;
  const tags = (old.asg?.Tags ?? [])
    .filter(({ Key }) => isOthers(Key) && own.every((tag) => tag.Key !== Key))
    .map(({ Key, Value, PropagateAtLaunch }) => ({ Key, Value, PropagateAtLaunch }));
  const settings = Object.fromEntries(UNREQUESTED.map((name) => [name, old.asg?.[name]]));
  return { ...unit, input: { ...compact(settings), ...unit.input, Tags: [...own, ...tags] } };
}
