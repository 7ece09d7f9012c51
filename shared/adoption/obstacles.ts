import { isMadeFor } from '../plan/names.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { templateOf } from '../resources/live-unit.ts';
import { GROUP_TAG } from '../spec/ownership.ts';
import type { Problem } from '../spec/problem.ts';
import { problem } from '../spec/problem.ts';
import { nodePoolIn, templateNameOf } from './identify.ts';
import type { RunningGroup, Survey } from './survey.ts';

type Obstacle = [code: string, applies: (unit: LiveUnit) => unknown, why: string];

const overridesOf = ({ asg, nodegroup }: LiveUnit) =>
  nodegroup ? [] : (asg?.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? []);

/** Each continues a sentence about the unit. */
const OBSTACLES: Obstacle[] = [
  ['OwnedByController', ({ tags }) => nodePoolIn(tags), 'belongs to Karpenter or Auto Mode, which go on changing it.'],
  [
    'GroupBusy',
    ({ nodegroup }) => nodegroup?.status === 'CREATING' || nodegroup?.status === 'UPDATING',
    'is being changed by EKS. Wait until it is ACTIVE.',
  ],
  [
    'GroupBroken',
    ({ nodegroup, asg }) => nodegroup?.status?.endsWith('_FAILED') || (nodegroup?.status === 'DEGRADED' && !asg),
    'has failed or lost its Auto Scaling group, and EKS takes no updates to it.',
  ],
  [
    'CannotBeKept',
    ({ nodegroup, asg }) => !nodegroup && !templateOf(asg),
    'launches from a launch configuration. Move it to a launch template first.',
  ],
  [
    'CannotBeKept',
    ({ asg }) => asg?.WarmPoolConfiguration,
    'has a warm pool, whose stopped instances no roll would reach.',
  ],
  [
    'CannotBeKept',
    (unit) => overridesOf(unit).some((override) => override.LaunchTemplateSpecification),
    'has a launch template for each instance type, and a request has one.',
  ],
  [
    'CannotBeKept',
    (unit) => overridesOf(unit).some((override) => override.InstanceRequirements),
    'lets Auto Scaling choose instance types by their attributes. List the types instead.',
  ],
];

/** A request cannot rest on a version that the next roll of another group deletes. */
function borrowedTemplate(templates: Survey['templates'], id: string, unit: LiveUnit): Problem[] {
  const name = templateNameOf(unit);
  const holder = templates.get(name)?.tags[GROUP_TAG] ?? id;
  if (holder === id || !isMadeFor(holder, name)) return [];
  const message = `${unit.name} launches from ${name}, the template of another nodeyard group, whose rolls delete its versions. Move ${unit.name} to a copy of the template without the nodeyard: tags, and adopt it then.`;
  return [problem('CannotBeKept', '', message)];
}

/** Why no request could describe the group. */
export function obstaclesTo({ templates }: Survey, { id, units, superseded }: RunningGroup): Problem[] {
  return [...units, ...superseded].flatMap((unit) => [
    ...OBSTACLES.filter(([, applies]) => applies(unit)).map(([code, , why]) =>
      problem(code, '', `${unit.name} ${why}`),
    ),
    ...borrowedTemplate(templates, id, unit),
    ...((unit.tags[GROUP_TAG] ?? id) === id
      ? []
      : [problem('NameTaken', '', `${unit.name} belongs to another group, which its tag ${GROUP_TAG} names.`)]),
  ]);
}
