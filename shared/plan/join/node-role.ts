import type { AccessPlan } from '../types.ts';
import type { Obstacle } from './obstacle.ts';

const NEEDED_POLICIES = [
  { name: 'AmazonEKSWorkerNodePolicy', metBy: /\/AmazonEKSWorkerNode[^/]*$/ },
  { name: 'AmazonEC2ContainerRegistryPullOnly', metBy: /\/AmazonEC2ContainerRegistry[^/]*$/ },
];

/** Never certain, because a policy of the user's own may allow the same. */
export function policyObstacle(roleName: string, attachedArns: string[]): Obstacle | undefined {
  const missing = NEEDED_POLICIES.filter(({ metBy }) => !attachedArns.some((arn) => metBy.test(arn)));
  if (missing.length === 0) return undefined;
  return {
    code: 'NodeRoleLacksPolicy',
    fact: `the role ${roleName} lacks ${missing.map(({ name }) => name).join(' and ')}`,
    advice: 'Attach what it lacks, unless its other policies grant the same, and see that its boundary allows it.',
    certain: false,
  };
}

/** A role has one access entry, whose type cannot be changed. */
export function entryTypeObstacle(
  { roleArn, type }: Pick<AccessPlan, 'roleArn' | 'type'>,
  heldType: string | undefined,
): Obstacle | undefined {
  if (!heldType || heldType === type) return undefined;
  return {
    code: 'NodeRoleNotAdmitted',
    fact: `the role ${roleArn} has an access entry of type ${heldType}, where ${type} is needed`,
    advice: 'Give the nodes a role of their own, or delete that entry and apply again.',
    certain: true,
  };
}
