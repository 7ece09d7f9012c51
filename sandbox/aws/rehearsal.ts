import { settle } from '../kube/controllers/settle.ts';
import { capacityOf, type Member } from './autoscaling/members.ts';
import type { Context } from './context.ts';
import { onTermination } from './ec2/termination.ts';
import { clustersIn, groupIdOf, groupIdOfAsg, placesIn, viewGroup, viewOf } from './group-view.ts';
import type { SimulatedAws } from './simulated-aws.ts';

/** What the simulator saw while a command ran. */
export interface Rehearsal {
  seconds: number;
  podsEvicted: number;
  /** They lost their instance with no eviction. */
  podsKilled: number;
  /** By group id, in the units of the group's size. */
  fewestReady: Record<string, number>;
}

function podLosses(moment: Context): { evicted: number; killed: number } {
  const losses = { evicted: 0, killed: 0 };
  for (const kube of placesIn(moment).flatMap(clustersIn)) {
    // A cluster's controllers catch up only when somebody looks, and without pods there is nothing to find.
    const { evicted, killed } = (Object.keys(kube.state.lives).length > 0 ? settle(kube) : kube).state;
    const wereEvicted = new Set(evicted.map(({ pod, node }) => `${pod} ${node}`));
    losses.evicted += evicted.length;
    losses.killed += killed.filter(({ pod, node }) => !wereEvicted.has(`${pod} ${node}`)).length;
  }
  return losses;
}

function readyByGroup(moment: Context): Record<string, number> {
  const ready: Record<string, number> = {};
  for (const context of placesIn(moment)) {
    for (const asg of Object.values(context.region.autoScalingGroups)) {
      const id = groupIdOfAsg(context, asg);
      if (id) ready[id] = (ready[id] ?? 0) + capacityOf(viewOf(context, [asg]).ready);
    }
  }
  return ready;
}

/** Watches from now on, and gives what tells the story so far. */
export function rehearse(aws: SimulatedAws): () => Rehearsal {
  const start = aws.contextOf();
  const before = podLosses(start);
  const fewest = readyByGroup(start);

  /** Each group is counted once in an instant, or ending all its nodes would take the square of their number. */
  const counts = new Map<string, { at: number; ready: Map<string, Member>; capacity: number }>();

  onTermination(start.cloud, (context, instance) => {
    const id = groupIdOf(instance);
    if (!id || !fewest[id] || !instance.node) return;
    let count = counts.get(id);
    if (count?.at !== context.now) {
      const { ready } = viewGroup(context, id);
      count = {
        at: context.now,
        ready: new Map(ready.map((one) => [one.instanceId, one])),
        capacity: capacityOf(ready),
      };
      counts.set(id, count);
    }
    const member = count.ready.get(instance.InstanceId);
    if (member) count.capacity -= capacityOf([member]);
    count.ready.delete(instance.InstanceId);
    fewest[id] = Math.min(fewest[id], count.capacity);
  });

  return () => {
    const end = aws.contextOf();
    const { evicted, killed } = podLosses(end);
    const atEnd = Object.entries(readyByGroup(end)).map(([id, ready]) => [id, Math.min(ready, fewest[id] ?? 0)]);
    return {
      seconds: Math.round((end.now - start.now) / 1000),
      podsEvicted: evicted - before.evicted,
      podsKilled: killed - before.killed,
      fewestReady: { ...fewest, ...Object.fromEntries(atEnd) },
    };
  };
}
