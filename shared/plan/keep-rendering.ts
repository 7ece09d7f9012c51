import { warning } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { StoredPlan } from '../store/group-items.ts';
import { digest } from './digest.ts';
import type { HeldUnit, Pins, Plan, Planned, Unit } from './types.ts';

const MANAGED_FIELDS = [
  'nodegroupName',
  'subnets',
  'nodeRole',
  'capacityType',
  'instanceTypes',
  'amiType',
  'version',
  'releaseVersion',
  'launchTemplate',
  'diskSize',
  'remoteAccess',
];
const ASG_FIELDS = ['AutoScalingGroupName', 'LaunchTemplate', 'MixedInstancesPolicy'];

const isAlike = (a: Unit, b: Unit | undefined): boolean => a.nodeHash === b?.nodeHash && a.shapeHash === b.shapeHash;

/** `unit`, but with all that its nodes are made of as `earlier` has it. */
function madeAs(unit: Unit, earlier: Unit): Unit {
  const { name, nodeHash, shapeHash, launchTemplate, asFound, needsSuccessor } = earlier;
  const fields =
    unit.type === 'managed'
      ? MANAGED_FIELDS
      : [...ASG_FIELDS, ...(shapeHash === unit.shapeHash ? [] : ['VPCZoneIdentifier'])];
  const input = {
    ...unit.input,
    ...Object.fromEntries(fields.map((field) => [field, Reflect.get(earlier.input, field)])),
  };
  const { TagSpecifications, LaunchTemplateData: data } = unit.launchTemplate;
  const LaunchTemplateData = { ...launchTemplate.LaunchTemplateData, TagSpecifications: data?.TagSpecifications };
  return {
    ...unit,
    name,
    nodeHash,
    shapeHash,
    asFound,
    needsSuccessor,
    input,
    launchTemplate: { ...launchTemplate, TagSpecifications, LaunchTemplateData },
  } as Unit;
}

function differences(unit: Unit, earlier: Unit): string[] {
  const [now = {}, then = {}] = [unit, earlier].map(({ launchTemplate }) => launchTemplate.LaunchTemplateData);
  const fields = Object.keys({ ...now, ...then }).filter((field) => field !== 'TagSpecifications');
  return fields.filter((field) => digest([Reflect.get(now, field)]) !== digest([Reflect.get(then, field)]));
}

const united = <T>(items: T[], earlier: T[], nameOf: (item: T) => string | undefined): T[] => [
  ...items,
  ...earlier.filter((old) => !items.some((item) => nameOf(item) === nameOf(old))),
];

/**
 * An unchanged request rolls nothing, whichever release plans it. `render` gives what this release makes of the request
 * behind the plan in force. Where that equals what it makes of the new request, the user has asked for no other nodes,
 * so the unit keeps what it was made of, and the difference waits for its next roll.
 */
export async function keepRendering(
  plan: Plan,
  inForce: StoredPlan | undefined,
  served: HeldUnit[],
  render: (request: Spec, pins: Pins) => Promise<Plan | undefined>,
): Promise<Required<Planned>> {
  const isSameGround =
    inForce?.pins.image?.id === plan.pins.image?.id && inForce?.cluster.endpoint === plan.cluster.endpoint;
  const earlierOf = (unit: Unit) =>
    inForce?.units.find(
      ({ key, type, name, shapeHash, zones, instanceTypes }) =>
        digest([key, type, zones, instanceTypes]) === digest([unit.key, unit.type, unit.zones, unit.instanceTypes]) &&
        served.some((held) => held.name === name && held.shapeHash === shapeHash),
    );
  const differing = plan.units.filter((unit) => earlierOf(unit) && !isAlike(unit, earlierOf(unit)));
  if (!inForce?.request || !isSameGround || differing.length === 0) return { plan, problems: [] };

  const today = await render(inForce.request, inForce.pins);
  const waiting = differing.filter((unit) =>
    isAlike(
      unit,
      today?.units.find(({ key }) => key === unit.key),
    ),
  );
  if (waiting.length === 0) return { plan, problems: [] };

  const fields = new Set(waiting.flatMap((unit) => differences(unit, earlierOf(unit) as Unit)));
  const what = fields.size > 0 ? ` (${[...fields].join(', ')})` : '';
  const message = `New nodes would now be made differently${what}. That waits for the group's next roll, or for \`nodeyard upgrade\`.`;
  return {
    plan: {
      ...plan,
      units: plan.units.map((unit) => (waiting.includes(unit) ? madeAs(unit, earlierOf(unit) as Unit) : unit)),
      keyPair: plan.keyPair ?? inForce.keyPair,
      securityGroups: united(plan.securityGroups, inForce.securityGroups, ({ input }) => input.GroupName),
      placementGroups: united(plan.placementGroups, inForce.placementGroups, ({ GroupName }) => GroupName),
    },
    problems: [warning('ChangeWaiting', '', message)],
  };
}
