import { problem, warning } from '../../spec/problem.ts';
import { type Draft, instancesToLaunch, typeWeight } from '../draft.ts';
import { found } from '../facts.ts';
import { nameOf, vcpusOf } from '../machines/hardware.ts';
import { quotaOf } from '../machines/quotas.ts';
import { onDemandPercentage } from '../units/purchase.ts';
import { amountOf, sharesOf } from '../units/shares.ts';
import { type Rule, shortage, unchecked } from './rule.ts';

const USUAL_NODES_PER_MANAGED_GROUP = 450;

function launchesByMarket(draft: Draft): { spot: boolean; nodes: number }[] {
  const nodes = instancesToLaunch(draft);
  const base = Math.min(nodes, Math.max(0, (draft.spec.capacity.onDemand?.base ?? 0) - draft.context.running.length));
  const onDemand = base + Math.ceil(((nodes - base) * onDemandPercentage(draft.spec)) / 100);
  return [
    { spot: false, nodes: onDemand },
    { spot: true, nodes: nodes - onDemand },
  ].filter((market) => market.nodes > 0);
}

/** Reserved slots were counted when they were reserved. Of several types, one that fits is enough. */
const quotaSuffices: Rule = (draft) => {
  const { types, facts, site, spec } = draft;
  if (site.reservation.usesReservation || spec.placement.tenancy === 'host' || instancesToLaunch(draft) === 0)
    return [];
  if (Object.values(facts.quotas).includes('unchecked')) {
    return [unchecked('size', 'the vCPU quota', 'servicequotas:GetServiceQuota or ec2:DescribeInstances')];
  }
  return launchesByMarket(draft).flatMap(({ spot, nodes }) => {
    const shortfalls = types.flatMap((type) => {
      const quota = quotaOf(nameOf(type), spot);
      const { limit = Infinity, used = 0 } = found(facts.quotas[quota?.code ?? '']) ?? {};
      const needed = nodes * vcpusOf(type);
      const state = `the quota for ${quota?.name} (${quota?.code}) is ${limit}, of which ${used} are in use`;
      return used + needed > limit ? [`${nodes} new ${nameOf(type)} need ${needed} vCPUs, but ${state}.`] : [];
    });
    if (shortfalls.length === 0 || shortfalls.length < types.length) return [];
    return [shortage(draft)('VcpuQuotaExceeded', 'size', `${shortfalls[0]} Ask for more in Service Quotas.`)];
  });
};

const managedSizesAreLegal: Rule = (draft) => {
  const { spec, site } = draft;
  if (spec.type !== 'managed') return [];
  const maxima = sharesOf(draft).map(({ size }) => size.max);
  if (maxima.includes(0)) {
    const message = `A managed group needs a maximum of at least 1, and ${spec.size.max} over ${site.zones.length} zones leaves one with 0. Raise it, or list fewer zones.`;
    return [problem('ZoneWithoutNodes', 'size.max', message)];
  }
  const message = `A managed group holds ${USUAL_NODES_PER_MANAGED_GROUP} nodes unless the quota L-BD136A63 was raised.`;
  return maxima.some((max) => max > USUAL_NODES_PER_MANAGED_GROUP)
    ? [warning('ManagedGroupQuota', 'size.max', message)]
    : [];
};

const eksSetsItsOwnSurge: Rule = ({ spec: { type, update } }) => {
  if (type !== 'managed' || amountOf(update.maxSurge ?? 0) === 0) return [];
  const message =
    'EKS launches before it terminates, but chooses how many itself: two a zone, or maxUnavailable if that is more.';
  return [warning('SurgeSetByEks', 'update.maxSurge', message)];
};

/** An ASG applies a new weight to its running instances at once, and launches or ends as many as its size then takes. */
const weightsStay: Rule = ({ spec, site, context }) => {
  const changed = context.running.find(
    ({ instanceType, weight = 1 }) =>
      site.typeNames.includes(instanceType) && weight !== typeWeight(spec, instanceType),
  );
  if (!changed) return [];
  const { instanceType, weight = 1 } = changed;
  const message = `The group runs ${instanceType} with a weight of ${weight}. With ${typeWeight(spec, instanceType)}, its size would stand for another number of nodes at once. Keep the weight, scale the group to 0 first, or make a group of another name.`;
  return [problem('WeightChanged', 'capacity.weights', message)];
};

export const capacityRules: Rule[] = [weightsStay, quotaSuffices, managedSizesAreLegal, eksSetsItsOwnSurge];
