import { createHash } from 'node:crypto';
import { ownershipTags } from '../../spec/ownership.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { idOf } from '../names.ts';
import type { PlanContext } from '../types.ts';
import type { Reservation } from './reservation.ts';
import type { ReservationGroupPlan } from './types.ts';

/** A launch aimed at a reservation's id fails when it is full; only one aimed at a resource group spills over. */
export function ownGroupName(spec: Parameters<typeof idOf>[0]): string {
  const hash = createHash('sha256').update(idOf(spec)).digest('hex').slice(0, 8);
  return `nodeyard-${spec.cluster.name}-${spec.name}-${hash}`.replace(/[^\w.-]/g, '-');
}

/** `group` is a name, or an ARN already. */
export const resourceGroupArn = (group: string, { cluster }: Spec, { partition }: PlanContext): string =>
  group.startsWith('arn:')
    ? group
    : `arn:${partition}:resource-groups:${cluster.region}:${cluster.account}:group/${group}`;

export function planOwnGroup(spec: Spec, members: Reservation[], context: PlanContext): ReservationGroupPlan {
  const arnOf = ({ id, owner }: Reservation): string =>
    `arn:${context.partition}:ec2:${spec.cluster.region}:${owner}:capacity-reservation/${id}`;
  return {
    name: ownGroupName(spec),
    tags: ownershipTags({ installation: context.installation, groupId: idOf(spec) }),
    reservations: members.map((member) => ({ id: member.id, arn: arnOf(member) })),
  };
}
