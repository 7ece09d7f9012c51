import { cached } from '../aws/cache.ts';
import type { Aws } from '../aws/clients.ts';
import { describeCluster, discover } from '../aws/discover/discover.ts';
import { discoverIdentity } from '../aws/discover/identity.ts';
import { LIFETIMES } from '../aws/discover/lookup.ts';
import { lookUpZones } from '../aws/discover/network.ts';
import { slotsHeldBy } from '../aws/reservations/discover.ts';
import { listMembers } from '../aws/reservations/members.ts';
import { contextFor } from '../group/assess.ts';
import { isSameResource, scopeFor, without } from '../group/inventory.ts';
import { resourcesOf } from '../group/kinds/all-kinds.ts';
import { AS_FOUND } from '../plan/adoption.ts';
import { compact, unique, unlessEmpty } from '../plan/compact.ts';
import type { Facts } from '../plan/facts.ts';
import { found } from '../plan/facts.ts';
import { isMadeFor, supportName } from '../plan/names.ts';
import { plan as planOf } from '../plan/plan.ts';
import type { AdoptedUnit, Assignment, Pins, Plan, Unit, ZonePin } from '../plan/types.ts';
import { findInstances } from '../resources/instances.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn, templateOf } from '../resources/live-unit.ts';
import { accessChange } from '../resources/node-access.ts';
import { nodeRole } from '../resources/node-role.ts';
import type { Scope } from '../resources/scope.ts';
import type { FieldChange } from '../spec/change.ts';
import type { Problem } from '../spec/problem.ts';
import { problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { GroupRecord, ResourceRef } from '../store/group-record.ts';
import { newRecord } from '../store/group-record.ts';
import { differencesOf } from './differences.ts';
import { subnetsOf, typesOf } from './found-fields.ts';
import { imagePinFor } from './found-image.ts';
import { stackOf } from './identify.ts';
import type { FoundUnit, Inspected } from './inspect.ts';

/** A request, planned against the running group that it is to describe. */
export interface Fit {
  /** Unset when it does not. */
  plan?: Plan;
  /** Each with `made` where it is to get the ownership tags. */
  resources: ResourceRef[];
  assignment?: Assignment;
  problems: Problem[];
}

/** An earlier adoption may have left a template behind, which is its new owner's by now. */
function freeTemplateName(spec: Spec, { templates }: Inspected, { key, asg }: LiveUnit): string {
  const zone = key !== 'all' && asg?.AvailabilityZones?.[0];
  for (let copy = 1; ; copy++) {
    const name = supportName(spec, ['adopted', copy > 1 && `${copy}`, zone]);
    if (!templates.has(name)) return name;
  }
}

function adoptedUnitOf(spec: Spec, group: Inspected, unit: FoundUnit): AdoptedUnit {
  const { live, version, hasOwnTemplate } = unit;
  const { nodegroup, asg } = live;
  const name = version?.LaunchTemplateName;
  const launched = templateOf(asg);
  const newest = nodegroup ? launched?.Version : `${version?.VersionNumber}`;
  const earlier = runningIn(live).filter(
    ({ LaunchTemplate: from }) => from?.Version !== newest || from?.LaunchTemplateName !== launched?.LaunchTemplateName,
  );
  const running = unique(runningIn(live).flatMap(({ InstanceType }) => InstanceType ?? []));
  return compact({
    name: live.name,
    templateName: name && hasOwnTemplate ? name : freeTemplateName(spec, group, live),
    source: name ? { name, version: nodegroup?.launchTemplate?.version ?? `${version.VersionNumber}` } : undefined,
    withoutTemplate: name
      ? undefined
      : compact({ diskSize: nodegroup?.diskSize, remoteAccess: nodegroup?.remoteAccess }),
    madeOf: AS_FOUND,
    releaseVersion: nodegroup?.releaseVersion,
    updateStrategy: nodegroup?.updateConfig?.updateStrategy,
    earlierNodes: earlier.flatMap(({ InstanceId }) => InstanceId ?? []),
    earlierTypes: unlessEmpty(running.filter((type) => !typesOf(unit).includes(type))),
  });
}

/** The zones and subnets that nodeyard once chose, where the request leaves them open. */
async function zonePinFor(aws: Aws, spec: Spec, { units }: Inspected): Promise<ZonePin | undefined> {
  if (spec.network.subnets && !spec.capacity.fallback) return undefined;
  const live = unique(units.flatMap(({ asg }) => asg?.AvailabilityZones ?? [])).sort();
  const zones = found(await lookUpZones(aws))?.filter(({ ZoneName = '' }) => live.includes(ZoneName)) ?? [];
  const subnetIds = units.flatMap(subnetsOf).sort();
  return {
    chosenFor: spec.zones && !spec.capacity.fallback ? '' : AS_FOUND,
    ids: zones.map(({ ZoneId = '' }) => ZoneId),
    names: zones.map(({ ZoneName = '' }) => ZoneName),
    subnetsChosenFor: AS_FOUND,
    subnetIds,
    firstSubnetIds: subnetIds,
    fallbackStep: 0,
    tried: [],
  };
}

async function pinsFor(aws: Aws, spec: Spec, group: Inspected): Promise<Pins> {
  const [unit] = group.found;
  const { nodegroup } = unit.live;
  const cluster = await describeCluster(aws, spec.cluster.name);
  const role = nodegroup ? undefined : found((await discoverIdentity(aws, spec, cluster)).role);
  const choosesTypes = spec.instanceRequirements ?? spec.capacity.fallback?.instanceTypes;
  return compact({
    image: imagePinFor(spec, unit, cluster?.version),
    zones: await zonePinFor(aws, spec, group),
    instanceTypes: choosesTypes && { chosenFor: AS_FOUND, names: typesOf(unit) },
    adoption: compact({
      units: group.found.map((one) => adoptedUnitOf(spec, group, one)),
      resources: group.resources,
      roleArn: nodegroup?.nodeRole ?? role?.Arn,
      hasTypeInTemplate: (nodegroup && unit.version && unit.data.InstanceType !== undefined) || undefined,
      stack: stackOf(spec.cluster.name, unit.live),
    }),
  });
}

/** Discovery knows a group's slots by the ownership tags, which its instances have yet to get. */
async function withOwnSlots(aws: Aws, { units, superseded }: Inspected, facts: Facts): Promise<Facts> {
  if (facts.reservations.reservations.length === 0) return facts;
  const Values = [...units, ...superseded].flatMap(({ asg }) => asg?.AutoScalingGroupName ?? []);
  const held = slotsHeldBy(await findInstances(aws, [{ Name: 'tag:aws:autoscaling:groupName', Values }]));
  return { ...facts, reservations: { ...facts.reservations, ...held } };
}

/** From here on the pins hold for this request alone. A version that nodeyard wrote for it needs no standing in for. */
function settled(plan: Plan, group: Inspected): Plan {
  const isOwnVersion = ({ name, nodeHash }: Unit) =>
    group.found.some(
      ({ live, version, hasOwnTemplate }) =>
        live.name === name && hasOwnTemplate && version?.VersionDescription === nodeHash,
    );
  const units = plan.units.map((unit) => (isOwnVersion(unit) ? { ...unit, asFound: undefined } : unit));
  const { adoption } = plan.pins;
  const adopted =
    adoption?.units.map((unit) => ({
      ...unit,
      madeOf: units.find(({ name }) => name === unit.name)?.asFound?.madeOf,
    })) ?? [];
  return { ...plan, units, pins: { ...plan.pins, adoption: adoption && { ...adoption, units: adopted } } };
}

const MOST_DIFFERENCES = 8;

const shown = (value: unknown): string => (value === undefined ? 'unset' : JSON.stringify(value).slice(0, 200));

const lost = ({ path, live, wanted }: FieldChange): Problem =>
  problem(
    'CannotBeKept',
    '',
    path === 'UserData'
      ? 'The next roll would change the user data: it shows no bootstrap, so nodeyard would add one, or the request has other boot settings.'
      : `${path} is ${shown(live)}, and under the request it would be ${shown(wanted)}.`,
  );

/** A role that nodeyard made is the request's to shape, so a written request must leave out none of its policies. */
async function ofRole(scope: Scope, { role }: Plan, isWritten: boolean): Promise<FieldChange[]> {
  if (!role) return [];
  const live = await nodeRole.observe(scope, nodeRole.nameOf(role));
  if (!live) return [{ path: 'iam.role', wanted: nodeRole.nameOf(role) }];
  const policies = [...live.policyArns, ...Object.keys(live.inlinePolicies)];
  const withdrawn = new Set(isWritten ? policies.map((policy) => `policy ${policy}`) : []);
  // Each installation has a boundary of its own, which the next request puts on.
  return nodeRole.compare({ ...scope, withdrawn }, live, role).filter(({ path }) => path.includes('Policies'));
}

async function ofAccess(scope: Scope, { access }: Plan): Promise<Problem[]> {
  if (!access || access.precaution) return [];
  const { action } = await cached(
    scope.aws,
    `admitted ${scope.cluster.name} ${JSON.stringify(access)}`,
    LIFETIMES.changing,
    () => accessChange(scope, access),
  );
  const message = `The cluster has no working ${access.via === 'aws-auth' ? 'aws-auth mapping' : 'access entry'} for ${access.roleArn}, so new nodes would not join. Add one first.`;
  return action === 'none' ? [] : [problem('CannotBeKept', 'iam', message)];
}

/** Plans the request as if the group were nodeyard's already, and checks that it says what is live. It only reads. */
export async function fitRequest(aws: Aws, spec: Spec, group: Inspected, isWritten: boolean): Promise<Fit> {
  const blank = newRecord(group.id, spec);
  const pool = group.resources.find(({ kind }) => kind === 'resource-group');
  const members = spec.capacity.pool && pool ? await listMembers(aws, pool.name) : undefined;
  const record: GroupRecord = {
    ...blank,
    desired: {
      ...blank.desired,
      pins: await pinsFor(aws, spec, group),
      assignment: members && { reservationIds: members.map(({ id }) => id) },
    },
    inventory: {
      ...blank.inventory,
      units: group.units.map(({ type, key, name }) => ({ type, key, name, shapeHash: AS_FOUND })),
    },
  };
  const context = contextFor(aws, record, [...group.units, ...group.superseded], []);
  const planned = planOf(spec, await withOwnSlots(aws, group, await discover(aws, spec, context)), context);
  if (!planned.plan) return { resources: [], problems: planned.problems };

  const plan = settled(planned.plan, group);
  const scope = scopeFor(aws, record, plan);
  const isOwn = (ref: ResourceRef) =>
    ref.kind === 'node-role'
      ? Boolean(plan.role) || isMadeFor(group.id, ref.name)
      : ref.kind === 'access-entry' || group.resources.some((own) => isSameResource(own, ref));
  const wanted = resourcesOf(plan);
  const missing = wanted.filter((ref) => !ref.access && ref.kind !== 'node-role' && !isOwn(ref));
  const differences = [
    ...differencesOf(scope, group, plan),
    ...missing.map(({ kind, name }) => ({ path: kind, wanted: name })),
    ...(await ofRole(scope, plan, isWritten)),
  ];
  const errors =
    differences.length > 0 ? differences.slice(0, MOST_DIFFERENCES).map(lost) : await ofAccess(scope, plan);
  if (errors.length > 0) return { resources: [], problems: errors };
  const resources = [...group.resources, ...without(wanted, group.resources)].map((ref) => ({
    ...ref,
    made: isOwn(ref) || undefined,
  }));
  return { plan, resources, assignment: record.desired.assignment, problems: planned.problems };
}
