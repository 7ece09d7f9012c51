import type { InstanceTypeInfo, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { Spec } from '../spec/request/node-group.ts';
import type { TargetCluster } from './cluster.ts';
import type { Slot } from './efa/layout.ts';
import type { Facts } from './facts.ts';
import type { NodeImage } from './image/resolve.ts';
import type { Site } from './network/site.ts';
import type { PlanContext } from './types.ts';

/** The choices made for a request. Rules judge them, and builders turn them into AWS's inputs. */
export interface Draft {
  spec: Spec;
  facts: Facts;
  context: PlanContext;
  cluster: TargetCluster;
  /** The user's own launch template data, or nothing. */
  base: ResponseLaunchTemplateData;
  site: Site;
  types: InstanceTypeInfo[];
  slots: Slot[];
}

export interface ImagedDraft extends Draft {
  image: NodeImage;
}

export const desiredOf = ({ size }: Spec): number => size.desired ?? size.min;

/** How much of the group's size one instance of the type counts for. */
export const typeWeight = ({ capacity }: Spec, type: string): number => capacity.weights?.[type] ?? 1;

/** How many instances the group has yet to launch. Its own already hold their addresses and quota. */
export function instancesToLaunch({ spec, site, context }: Draft): number {
  const held = context.running.reduce((sum, { instanceType }) => sum + typeWeight(spec, instanceType), 0);
  const heaviest = Math.max(1, ...site.typeNames.map((type) => typeWeight(spec, type)));
  return Math.max(0, Math.ceil((desiredOf(spec) - held) / heaviest));
}
