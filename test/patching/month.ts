import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { groupIdOf } from '../../sandbox/aws/group-view.ts';
import { onStrike } from '../../sandbox/aws/incidents/strikes.ts';
import { seededDice } from '../capacity/dice.ts';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { group } from '../support/group.ts';
import { openYard } from '../support/open-yard.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const NODES = 4;

/** Each of the three that name a day of the week meets a change of its clocks. */
const WINDOWS = [
  { days: ['Sat', 'Sun'], start: '02:00', duration: 4 * 3600, timeZone: 'Europe/Berlin' },
  { days: ['Sun'], start: '02:30', duration: 3 * 3600, timeZone: 'America/New_York' },
  { days: ['Sun'], start: '01:30', duration: 1800, timeZone: 'Australia/Sydney' },
  { days: undefined, start: '03:00', duration: 3600, timeZone: 'Asia/Tokyo' },
];

export const MONTH = {
  groups: 20,
  from: '2027-03-07T12:00:00Z',
  hours: 30 * 24,
  incidentsPerGroup: 6,
  images: { everySeconds: 7 * 86_400, bad: [2] },
  after: '3d',
  windows: WINDOWS,
  seed: 1,
};
type Story = typeof MONTH;
type Window = (typeof WINDOWS)[number];

const TAKINGS = [{ kind: 'spot-interruption' }, { kind: 'scale-in' }, { kind: 'retirement', noticeSeconds: 6 * 3600 }];
const FAULTS = [{ kind: 'not-ready' }, { kind: 'not-ready', rebootHeals: false }, { kind: 'failed-status-check' }];
const GPU_FAULTS = [
  { kind: 'accelerator-fault', reason: 'NvidiaXID63Error' },
  { kind: 'accelerator-fault', reason: 'NvidiaXID79Error', rebootHeals: false },
];

/** By the zone's clocks, minute by minute, so that it shares nothing with the pipeline's arithmetic. */
function isInside({ days, start, duration, timeZone }: Window, time: number): boolean {
  const clocks = new Intl.DateTimeFormat('en-GB', { timeZone, weekday: 'short', hour: '2-digit', minute: '2-digit' });
  const read = (at: number) => clocks.format(at).split(/,? /) as [string, string];
  const minutesOf = (clock: string) => Number(clock.slice(0, 2)) * 60 + Number(clock.slice(3));
  for (let at = Math.floor(time / MINUTE) * MINUTE; at > time - duration * 1000; at -= MINUTE) {
    const [day, clock] = read(at);
    const wasSkipped = minutesOf(clock) === minutesOf(start) + 60 && read(at - HOUR)[1] !== start;
    if ((days?.includes(day) ?? true) && (clock === start || wasSkipped)) return true;
  }
  return false;
}

const estateOf = ({ groups, windows }: Story) =>
  Array.from({ length: groups }, (_, index) => ({
    name: `group-${index}`,
    type: index % 2 === 0 ? 'self-managed' : 'managed',
    hasGpus: index % 5 < 2,
    window: windows[Math.floor(index / 2) % windows.length] as Window,
  }));

/** Half take a node away and half make one sick. They come at the same times in both months. */
function incidentsOf(story: Story) {
  const dice = seededDice(story.seed);
  return estateOf(story).flatMap(({ name, hasGpus }) =>
    Array.from({ length: story.incidentsPerGroup }, (_, index) => ({
      group: name,
      ...dice.pick<object>(index % 2 === 0 ? TAKINGS : hasGpus ? GPU_FAULTS : FAULTS),
      afterSeconds: dice.below((story.hours - 7) * 3600),
    })),
  );
}

/**
 * With `unattended`, groups have `nodeRepair`, `autoUpgrade` and a window. With `by hand` nothing of the pipeline's watches,
 * and there is no drain hook: EKS drains what it drains, and at 09:00 UTC each day somebody replaces the sick nodes.
 */
export async function simulate(care: 'unattended' | 'by hand', story: Story = MONTH) {
  const isUnattended = care === 'unattended';
  const breaches: unknown[] = [];
  const onBreach = (breach: unknown) => breaches.push(breach);
  subscribe('nodeyard:breach', onBreach);
  const estate = estateOf(story);
  const schedules = isUnattended ? ['sweeper'] : [];
  const yard = await openYard({ startsAt: Date.parse(story.from), keepsHistory: false, enforceIam: false, schedules });
  const cluster = controlCluster(yard.aws);
  const region = () => yard.aws.contextOf().region;
  const instances = (name: string) =>
    Object.values(region().instances).filter(
      (one) => ['pending', 'running'].includes(one.State.Name) && groupIdOf(one)?.endsWith(`/${name}`),
    );

  for (const { name, type, hasGpus, window } of estate) {
    const features = { nodeRepair: true, image: { autoUpgrade: { after: story.after } }, update: { window } };
    const size = { min: NODES, max: 2 * NODES };
    const fields = { name, type, size, labels: { app: name }, instanceTypes: [hasGpus ? 'g6.xlarge' : 'm6i.large'] };
    await yard.submit(group({ ...fields, zones: ['us-east-1a', 'us-east-1b'], ...(isUnattended && features) }));
  }
  await yard.settle();
  const workloads = estate.map(({ name }) => ({ name, namespace: name, nodeSelector: { app: name } }));
  cluster.set({ workloads: workloads.map((one) => ({ ...one, replicas: 2 * NODES, budget: { maxUnavailable: 2 } })) });
  if (!isUnattended) for (const asg of Object.values(region().autoScalingGroups)) asg.hooks = undefined;
  const incidents = incidentsOf(story);
  yard.aws.addWorld({ incidents, publishImages: story.images, forwardsEvents: isUnattended });

  // From a fault until its group has all its nodes sound and schedulable again.
  const ailing = new Set<string>();
  let struck = 0;
  onStrike(yard.aws.contextOf().cloud, (_context, instance, incident) => {
    struck++;
    if (instance.fault) ailing.add(incident.group);
  });
  function lacking(): number {
    const open = new Set(
      cluster.nodes().flatMap(({ ready, cordoned, instanceId }) => (ready && !cordoned ? instanceId : [])),
    );
    let total = 0;
    for (const name of ailing) {
      const sound = instances(name).filter(({ InstanceId, fault }) => !fault && open.has(InstanceId));
      if (sound.length >= NODES) ailing.delete(name);
      total += Math.max(0, NODES - sound.length);
    }
    return total;
  }
  async function replaceSickNodes(): Promise<void> {
    for (const name of ailing) {
      for (const { InstanceId } of instances(name).filter(({ fault }) => fault))
        await yard.api.replaceNode(yard.idOf(name), InstanceId);
    }
  }

  let sickMinutes = 0;
  await yard.advance(60 - ((Date.now() / 1000) % 60));
  for (let minute = 0; minute < story.hours * 60; minute++) {
    await yard.advance(60 - ((Date.now() / 1000) % 60));
    yard.aws.contextOf();
    if (ailing.size > 0) sickMinutes += lacking();
    if (!isUnattended && Math.floor(Date.now() / MINUTE) % 1440 === 9 * 60) await replaceSickNodes();
    yard.logs.length = 0;
    yard.metrics.length = 0;
  }

  const upgrades = [];
  for (const { name, window } of estate) {
    const entries = await yard.api.timeline(yard.idOf(name));
    for (const { steps, outcome } of entries.filter((entry) => entry.requestedBy === 'nodeyard auto-upgrade')) {
      const isInWindow = !steps[0] || isInside(window, Date.parse(steps[0].startedAt));
      upgrades.push({ outcome, isInWindow });
    }
  }
  const images = estate.flatMap(({ name }) => instances(name).map(({ ImageId }) => region().images[ImageId]));
  const ages = images.map((image) => (Date.now() - Date.parse(image?.CreationDate ?? '')) / (24 * HOUR));
  const outcome = {
    incidents: struck,
    sickNodeHours: sickMinutes / 60,
    podsKilled: cluster.killed().length,
    upgrades: upgrades.length,
    failedUpgrades: upgrades.filter(({ outcome }) => outcome === 'Degraded').length,
    outsideWindow: upgrades.filter(({ isInWindow }) => !isInWindow).length,
    oldestImageDays: Math.max(...ages),
    breaches,
  };
  await yard.close();
  unsubscribe('nodeyard:breach', onBreach);
  return outcome;
}
