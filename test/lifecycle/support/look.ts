import { AutoScalingClient, SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { PRICE_PARTITION } from '../../../shared/cost/price-cache.ts';
import { controlCluster } from '../../kube/support/cluster-control.ts';

export const TYPES = ['managed', 'self-managed'];

export const tagsOf = ({ Tags = [] }) => Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));

/** What a user could see and do in the account, beside the pipeline. */
export function look(yard) {
  const region = () => yard.aws.contextOf().region;
  const cluster = controlCluster(yard.aws);
  const isOf = (name) => (resource) => tagsOf(resource)['nodeyard:group'] === yard.idOf(name);
  const nodegroups = () => Object.values(region().clusters.ml?.nodegroups ?? {});
  const asgs = (name = 'workers') => {
    const managed = nodegroups().filter(({ tags }) => tags['nodeyard:group'] === yard.idOf(name));
    const backs = (asg) => managed.some(({ nodegroupName }) => asg.managed?.nodegroup === nodegroupName);
    return Object.values(region().autoScalingGroups).filter((asg) => isOf(name)(asg) || backs(asg));
  };
  const instances = (name = 'workers') =>
    Object.values(region().instances)
      .filter(({ State }) => State.Name === 'pending' || State.Name === 'running')
      .filter(isOf(name));

  return {
    yard,
    cluster,
    region,
    nodegroups,
    asgs,
    instances,
    instanceIds: (name) =>
      instances(name)
        .map(({ InstanceId }) => InstanceId)
        .sort(),
    sizeOf(name) {
      const [{ MinSize, DesiredCapacity, MaxSize }] = asgs(name);
      return { min: MinSize, desired: DesiredCapacity, max: MaxSize };
    },
    /** As Cluster Autoscaler does it. */
    autoscale: (DesiredCapacity, name) =>
      yard
        .client(AutoScalingClient)
        .send(
          new SetDesiredCapacityCommand({ AutoScalingGroupName: asgs(name)[0].AutoScalingGroupName, DesiredCapacity }),
        ),
    /** How many resources of each kind the group has, instances and their parts aside. */
    census(name = 'workers') {
      const counts = {};
      for (const { kind } of yard.aws.leftovers(yard.idOf(name))) {
        if (!['instance', 'volume', 'network-interface'].includes(kind)) counts[kind] = (counts[kind] ?? 0) + 1;
      }
      return counts;
    },
    /** All but those to the table's cache of prices, which any plan may fill. */
    recordWrites() {
      const writes = [];
      yard.aws.intercept((call, proceed) => {
        const isPrice = call.input.Item?.pk.S === PRICE_PARTITION;
        if (call.isWrite && call.service !== 'sts' && !isPrice) writes.push(`${call.service}:${call.operation}`);
        return proceed();
      });
      return writes;
    },
    /** The pipeline removes nodes only through calls, so looking after each one misses no low point. */
    watchReady(count = cluster.readyCount) {
      const seen = { lowest: count(), highest: count() };
      yard.aws.intercept(async (call, proceed) => {
        try {
          return await proceed();
        } finally {
          if (call.service === 'autoscaling' || call.service === 'eks') {
            const ready = count();
            seen.lowest = Math.min(seen.lowest, ready);
            seen.highest = Math.max(seen.highest, ready);
          }
        }
      });
      return seen;
    },
  };
}

export const actions = ({ changes }) =>
  changes.filter(({ action }) => action !== 'none').map(({ kind, action }) => `${action} ${kind}`);

export const unitChange = ({ changes }) =>
  changes.find(({ kind }) => kind === 'managed-node-group' || kind === 'auto-scaling-group');
