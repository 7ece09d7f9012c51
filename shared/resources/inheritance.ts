import type { AutoScalingGroup, Tag } from '@aws-sdk/client-auto-scaling';
import { classify } from '../aws/errors.ts';
import { compact, unique, unlessEmpty } from '../plan/compact.ts';
import type { Unit } from '../plan/types.ts';
import { discoveryTags, HINT_PREFIX } from '../plan/units/autoscaler.ts';
import { isOwnedBy } from '../spec/ownership.ts';
import { tagMap } from '../spec/tags.ts';
import { attachBalancers, type Balancers } from './asg-attachments.ts';
import { retagAsg } from './asg-tags.ts';
import { ownedInstances, retagListed } from './instances.ts';
import type { LiveUnit, UnitName } from './live-unit.ts';
import { notVisibleYet, type Scope, wasWithdrawn } from './scope.ts';

type Legacy = Balancers & { tags: Tag[]; dropped: string[] };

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

const MOST_TAGS = 50;
/** EKS puts up to five on the ASG that it makes, and one more on each instance. */
const TAGS_OF_EKS = 6;

export const predecessorOf = <Old extends UnitName>({ key }: UnitName, leaving: Old[]): Old | undefined =>
  leaving.find((old) => old.key === key) ?? leaving[0];

const isOthers = (scope: Scope, key: string): boolean =>
  !isToolsTag(key) && !key.startsWith(HINT_PREFIX) && !wasWithdrawn(scope, `tag ${key}`);

/** What others have put on an ASG, and its successor's plan lacks. `dropped` are the tags for which that has no room. */
export function legacyOf(scope: Scope, { asg, nodegroup }: LiveUnit, unit: Unit): Legacy {
  const own = unit.type === 'managed' ? unit.asgTags : (unit.input.Tags ?? []);
  // EKS gives these to every ASG of its own.
  const skipped = { ...tagMap(own), ...(nodegroup && discoveryTags(scope.cluster.name)) };
  const tags = (asg?.Tags ?? [])
    .filter(({ Key = '' }) => isOthers(scope, Key) && !Object.hasOwn(skipped, Key))
    .map(({ Key, Value, PropagateAtLaunch }) => ({ Key, Value, PropagateAtLaunch }));
  const room = Math.max(0, MOST_TAGS - own.length - (unit.type === 'managed' ? TAGS_OF_EKS : 0));
  const kept = (balancers: string[] = []) => balancers.filter((one) => !wasWithdrawn(scope, `balancer ${one}`));
  return {
    tags: tags.slice(0, room),
    dropped: tags.slice(room).map(({ Key = '' }) => Key),
    TargetGroupARNs: kept(asg?.TargetGroupARNs),
    LoadBalancerNames: kept(asg?.LoadBalancerNames),
  };
}

/** A unit starts with the tags and load balancers that others gave the one it replaces, and with an adopted one's settings. */
export function inheritFrom(scope: Scope, old: LiveUnit, unit: Unit, isAdopted: boolean): Unit {
  if (unit.type === 'managed') {
    const own = unit.input.tags ?? {};
    const tags = Object.entries(old.nodegroup?.tags ?? {})
      .filter(([key]) => isOthers(scope, key) && !Object.hasOwn(own, key))
      .slice(0, Math.max(0, MOST_TAGS - Object.keys(own).length));
    return { ...unit, input: { ...unit.input, tags: { ...Object.fromEntries(tags), ...own } } };
  }
  const legacy = legacyOf(scope, old, unit);
  const united = (list: keyof Balancers) => unlessEmpty(unique([...(unit.input[list] ?? []), ...legacy[list]]));
  const settings = isAdopted && !old.nodegroup ? UNREQUESTED.map((name) => [name, old.asg?.[name]]) : [];
  const input = {
    ...compact(Object.fromEntries(settings)),
    ...unit.input,
    ...compact({ TargetGroupARNs: united('TargetGroupARNs'), LoadBalancerNames: united('LoadBalancerNames') }),
    Tags: [...(unit.input.Tags ?? []), ...legacy.tags],
  };
  return { ...unit, input };
}

async function passOn(scope: Scope, asg: AutoScalingGroup, legacy: Legacy): Promise<void> {
  await attachBalancers(scope, asg, legacy);
  const tags = legacy.tags.filter(({ Key = '' }) => !Object.hasOwn(tagMap(asg.Tags), Key));
  await retagAsg({ ...scope, withdrawn: new Set() }, asg, tags);
  const set = tagMap(tags.filter(({ PropagateAtLaunch }) => PropagateAtLaunch));
  if (Object.keys(set).length === 0) return;
  const ids = (await ownedInstances(scope))
    .filter(({ Tags }) => tagMap(Tags)['aws:autoscaling:groupName'] === asg.AutoScalingGroupName)
    .flatMap(({ InstanceId }) => InstanceId ?? []);
  await retagListed(scope, ids, { set, remove: [] });
}

/** EKS makes a managed group's ASG itself, so that inherits afterwards, and so do the instances that it has by then. */
export async function inheritAsg(scope: Scope, old: LiveUnit, { asg, name }: LiveUnit, unit: Unit): Promise<void> {
  if (!asg) return;
  await passOn(scope, asg, legacyOf(scope, old, unit)).catch((error) => {
    // The member role goes by ownership tags that were put on a moment ago.
    const isEarly = classify(error)?.name === 'Denied' && !isOwnedBy(tagMap(asg.Tags), scope.owner);
    throw isEarly ? notVisibleYet(`ownership tags of ${name}`) : error;
  });
}
