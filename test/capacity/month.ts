import { LINUX, onDemandPrice } from '../../sandbox/aws/pricing/price-list.ts';
import { freeSlots, reservationsIn } from '../../sandbox/aws/reservations/state.ts';
import { capacityReportDetailSchema } from '../../shared/spec/rebalance.ts';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { openYard } from '../support/open-yard.ts';
import { seededDice } from './dice.ts';
import { autoscale, cr, GPU, gpuGroup, HOUR, holding, liveNodes, pooled, reservation } from './reserved.ts';

type Yard = Awaited<ReturnType<typeof openYard>>;

const SAMPLE_SECONDS = 300;
const [A, B] = ['use1-az1', 'use1-az2'];

/** `home` is the reservation that the team names when targeting is static. */
const TEAMS = [
  { name: 'training', zone: A, home: 1, peak: 14, type: 'managed', pool: { priority: 10, floor: 4 } },
  { name: 'serving', zone: A, home: 2, peak: 10, type: 'self-managed', pool: { priority: 5, floor: 2 } },
  { name: 'batch', zone: A, home: 3, peak: 16, type: 'self-managed', pool: { preemptible: true, floor: 1 } },
  { name: 'notebooks', zone: B, home: 4, peak: 10, type: 'managed', pool: { priority: 5 } },
  { name: 'evaluation', zone: B, home: 5, peak: 10, type: 'self-managed', pool: { priority: 5, floor: 2 } },
  { name: 'sweeps', zone: B, home: 5, peak: 8, type: 'self-managed', pool: { preemptible: true } },
];

const BLOCKS = [
  { number: 21, from: 0.2, to: 0.3 },
  { number: 22, from: 0.7, to: 0.9 },
];
const BLOCK_SIZE = 4;

/** Two reservations expire, their successors come shortly before, and a third is added. Times are parts of the whole. */
function worldFor(days: number) {
  const at = (part: number) => `now+${Math.round(part * days * 24)}h`;
  const inZone = (AvailabilityZoneId: string, more = {}) => ({ AvailabilityZoneId, ...more });
  const block = (from: number, to: number) => ({
    ReservationType: 'capacity-block',
    StartDate: at(from),
    EndDate: at(to),
  });
  return holding(
    reservation(1, 8, inZone(A)),
    reservation(2, 6, inZone(A, { EndDate: at(0.4) })),
    reservation(3, 6, inZone(A)),
    reservation(4, 6, inZone(B, { EndDate: at(0.65) })),
    reservation(5, 8, inZone(B)),
    reservation(6, 6, inZone(A, { StartDate: at(0.38) })),
    reservation(7, 4, inZone(B, { StartDate: at(0.63) })),
    reservation(8, 3, inZone(A, { StartDate: at(0.8) })),
    ...BLOCKS.map(({ number, from, to }) => reservation(number, BLOCK_SIZE, inZone(A, block(from, to)))),
  );
}

/** Idle slots now, and the fewest that any allocation could leave. A block serves only the group that named it. */
function idleSlots(yard: Yard, demand: Map<string, number>) {
  const active = Object.values(reservationsIn(yard.aws.contextOf())).filter(({ State }) => State === 'active');
  const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
  const spareIn = (zone: string) => {
    const pool = active.filter((one) => one.AvailabilityZoneId === zone && one.ReservationType === 'default');
    const wanted = TEAMS.filter((team) => team.zone === zone).map(({ name }) => demand.get(name) ?? 0);
    return Math.max(0, sum(pool.map(({ TotalInstanceCount }) => TotalInstanceCount)) - sum(wanted));
  };
  return { actual: sum(active.map(freeSlots)), least: spareIn(A) + spareIn(B) };
}

/** Looks at every node that the pipeline terminates in a team's group. */
function watchTerminations(yard: Yard, demand: Map<string, number>) {
  const seen = { nodes: 0, belowFloor: 0, withPods: 0 };
  const cluster = controlCluster(yard.aws);
  yard.aws.intercept((call, proceed) => {
    if (call.operation !== 'TerminateInstanceInAutoScalingGroup') return proceed();
    for (const { name, pool } of TEAMS) {
      const nodes = liveNodes(yard, name);
      const node = nodes.find(({ InstanceId }) => InstanceId === call.input.InstanceId);
      if (!node) continue;
      const reserved = nodes.filter(({ CapacityReservationId }) => CapacityReservationId);
      seen.nodes += 1;
      // A floor does not hold a group above the size that its autoscaler wants.
      const floor = Math.min(pool.floor ?? 0, demand.get(name) ?? 0);
      if (node.CapacityReservationId && reserved.length <= floor) seen.belowFloor += 1;
      if (cluster.pods().some((pod) => pod.node === node.PrivateDnsName)) seen.withPods += 1;
    }
    return proceed();
  });
  return seen;
}

async function applyGroups(yard: Yard, targeting: 'static' | 'pooled', demand: Map<string, number>) {
  for (const { name, zone, home, type, pool } of TEAMS) {
    const desired = demand.get(name) ?? 0;
    const named = gpuGroup(desired, { reservation: cr(home), mode: 'reserved-first' }, { name, type });
    await yard.submit(targeting === 'static' ? named : pooled(name, desired, pool, { type, zones: [zone] }));
  }
  for (const { number } of BLOCKS) {
    await yard.submit(gpuGroup(BLOCK_SIZE, { reservation: cr(number) }, { name: `block-${number}` }));
  }
  await yard.settle();
  const workloads = [{ name: 'service', replicas: 8, onePerNode: true, budget: { maxUnavailable: 1 } }];
  controlCluster(yard.aws).set({ workloads });
}

/** Six teams whose autoscalers each pick a new size about four times a day, through the whole pipeline. */
export async function simulate(targeting: 'static' | 'pooled', days: number, seed = 6) {
  const schedules = targeting === 'pooled' ? ['sweeper', 'rebalance-schedule'] : ['sweeper'];
  const yard = await openYard({ world: worldFor(days), schedules, enforceIam: false });
  const dice = seededDice(seed);
  const demand = new Map(TEAMS.map(({ name, peak }) => [name, Math.floor(peak / 2)]));
  await applyGroups(yard, targeting, demand);
  const terminated = watchTerminations(yard, demand);

  const hours = { idle: 0, unavoidable: 0, onDemand: 0 };
  for (let elapsed = 0; elapsed < days * 24 * HOUR; elapsed += SAMPLE_SECONDS) {
    for (const { name, peak } of TEAMS.filter(() => dice.chance(SAMPLE_SECONDS / (6 * HOUR)))) {
      demand.set(name, dice.below(peak + 1));
      await autoscale(yard, name, demand.get(name) ?? 0);
    }
    await yard.advance(SAMPLE_SECONDS);
    const { actual, least } = idleSlots(yard, demand);
    hours.idle += (actual * SAMPLE_SECONDS) / HOUR;
    hours.unavoidable += (least * SAMPLE_SECONDS) / HOUR;
    const unreserved = TEAMS.flatMap(({ name }) => liveNodes(yard, name)).filter((node) => !node.CapacityReservationId);
    hours.onDemand += (unreserved.length * SAMPLE_SECONDS) / HOUR;
  }

  const reports = yard.events
    .filter((event) => event['detail-type'] === 'Capacity Report')
    .map(({ detail }) => capacityReportDetailSchema.parse(detail));
  const disrupted = reports.map(({ totals }) => totals.disruptedNodes);
  const failures = yard.executions.filter(({ status }) => status === 'FAILED').length;
  const price = onDemandPrice(yard.aws.contextOf(), 'us-east-1', GPU, LINUX) ?? Number.NaN;
  const dollars = {
    idle: hours.idle * price,
    onDemand: hours.onDemand * price,
    reportedIdle: reports.reduce((sum, { totals }) => sum + (totals.idleCost ?? 0), 0),
  };
  yard.close();
  return { ...hours, dollars, terminated, runs: reports.length, mostDisrupted: Math.max(0, ...disrupted), failures };
}

/** Of the idle slot-hours that static targeting leaves and some allocation could have used, the part that was used. */
export const recovered = (fixed: { idle: number }, rebalanced: { idle: number; unavoidable: number }) =>
  (fixed.idle - rebalanced.idle) / (fixed.idle - rebalanced.unavoidable);

/** Both hold the same reservations, so their bills differ by the On-Demand nodes. */
export const saved = (fixed: { dollars: { onDemand: number } }, rebalanced: typeof fixed) =>
  fixed.dollars.onDemand - rebalanced.dollars.onDemand;
