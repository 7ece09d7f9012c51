import { restart } from '../../kube/controllers/nodes.ts';
import type { Context } from '../context.ts';
import { clustersIn } from '../group-view.ts';
import type { Instance } from '../state/compute.ts';

export function rebootInstance(context: Context, instance: Instance): void {
  instance.rebootedAt = context.now + context.cloud.timings.boot * 1000;
  if (instance.fault?.rebootHeals)
    Object.assign(instance, { fault: undefined, isStruck: undefined, healedAt: instance.rebootedAt });
  for (const kube of clustersIn(context)) restart(kube, instance);
}
