import { readFileSync } from 'node:fs';
import {
  AutoScalingClient,
  EnterStandbyCommand,
  SetDesiredCapacityCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { EC2Client, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { cr, GPU, holding, reservation } from '../capacity/reserved.ts';
import { group } from '../support/group.ts';

// The requests and mishaps that a soak run draws from.

const BAD_IMAGE = 'ami-0bad0bad0bad0bad0';
const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const INTERRUPTION = JSON.parse(
  readFileSync(new URL('../../events/capacity-interruption-warning.json', import.meta.url), 'utf8'),
);

/** Short delays leave every step in place, with fewer polls between them. A node still takes longer than reads lag. */
const TIMINGS = {
  nodegroupSetup: 4,
  scaling: 2,
  launch: 3,
  boot: 12,
  terminate: 6,
  interfaceLinger: 2,
  launchRetry: 10,
  configUpdate: 3,
  nodegroupCleanup: 3,
  nodegroupTimeout: 120,
  profilePropagation: 1,
};

export const LONGEST_LAG = 8;

export const worldFor = (dice) => ({
  ...holding(reservation(1, dice.pick([3, 4, 6]))),
  timings: TIMINGS,
  badImages: [BAD_IMAGE],
  staleReadSeconds: dice.pick([0, 4, LONGEST_LAG]),
  unevenLag: dice.chance(0.4),
  scaleInVictim: dice.pick(['default', 'oldest', 'newest', 'any']),
  ...(dice.chance(0.1) && { throttling: true, emptyPages: true, pageSize: 2 }),
});

/** Each picks one aspect of a request. */
const ASPECTS = {
  version: (dice) => dice.below(3),
  type: (dice) => dice.pick(['managed', 'self-managed', 'self-managed']),
  zones: (dice) => dice.pick([[0], [1], [0, 1], [0, 1, 2], [0, 1, 2]]).map((index) => ZONES[index]),
  layout: (dice) => dice.pick(['shared', 'per-zone']),
  desired: (dice) => 1 + dice.below(4),
  max: (dice) => dice.pick([4, 6, 9]),
  pace: (dice) =>
    dice.pick([
      {},
      {},
      { maxSurge: 0, maxUnavailable: 1 },
      { maxSurge: 2, maxUnavailable: 1 },
      { maxUnavailable: '50%' },
    ]),
  weights: (dice) =>
    dice.pick([undefined, undefined, undefined, ['m6i.large', 'm6i.xlarge'], ['m6i.xlarge', 'm6i.large']]),
  note: (dice) => dice.pick([undefined, 'gold', 'silver']),
  nodeRepair: (dice) => dice.chance(0.6),
  isBad: () => false,
};

export function firstChoices(dice, name) {
  const choices = Object.fromEntries(Object.entries(ASPECTS).map(([aspect, pick]) => [aspect, pick(dice)]));
  return { ...choices, name, purchase: name === 'a' ? dice.pick(['any', 'any', 'any', 'reservation', 'pool']) : 'any' };
}

export function requestFor({
  name,
  version,
  type,
  zones,
  layout,
  desired,
  max,
  pace,
  weights,
  note,
  nodeRepair,
  isBad,
  purchase,
}) {
  const isWeighted = weights && type === 'self-managed' && purchase === 'any';
  const reserved = { reservation: { reservation: cr(1) }, pool: { pool: { tags: { pool: 'research' } } } }[purchase];
  return group({
    name,
    type,
    instanceTypes: reserved ? [GPU] : isWeighted ? weights : ['m6i.large'],
    ...(reserved ? { zones: [ZONES[0]] } : { zones, layout }),
    size: { min: 0, desired: reserved ? Math.min(desired, 3) : desired, max },
    capacity: { ...reserved, waitTimeout: '4m', ...(isWeighted && { weights: { 'm6i.large': 1, 'm6i.xlarge': 2 } }) },
    update: { ...pace, drainTimeout: 60, joinTimeout: 90 },
    labels: { group: name },
    nodeRepair,
    userData: { before: [`echo ${version}`] },
    ...(note && { annotations: { 'example.com/tier': note }, tags: { tier: note } }),
    ...(isBad && { image: { id: BAD_IMAGE, family: 'al2023' } }),
  });
}

export function setWorkloads({ cluster }, names, blocked?) {
  const workloadOf = (name) => ({
    name,
    replicas: 3,
    nodeSelector: { group: name },
    startSeconds: 2,
    graceSeconds: 4,
    budget: { maxUnavailable: name === blocked ? 0 : 1 },
  });
  cluster.set({ workloads: names.map(workloadOf) });
}

function changed({ dice, choices }, name, more = {}) {
  const aspects = [dice.pick(['version', 'version', 'desired']), dice.pick(Object.keys(ASPECTS))].slice(dice.below(2));
  const picked = Object.fromEntries(aspects.map((aspect) => [aspect, ASPECTS[aspect](dice)]));
  return { ...choices.get(name), isBad: false, ...picked, ...more };
}

async function apply(soak, wanted) {
  await soak.yard.submit(requestFor(wanted), { consent: soak.dice.chance(0.9) });
  soak.choices.set(wanted.name, wanted);
  return JSON.stringify(wanted);
}

const readyNode = ({ dice, cluster }, name) =>
  dice.pick(cluster.nodes().filter(({ ready, labels }) => ready && labels.group === name));
const asgOf = ({ asgs }, name, id) => asgs(name).find(({ members }) => members[id]);
const send = ({ yard }, command, Client = AutoScalingClient) => yard.client(Client).send(command);

/** A move, or `[weight, move]`. It gives a note for the replay, and `excuses` names the causes that a request may now fail with. */
export const MOVES = {
  apply: [9, (soak, name) => apply(soak, changed(soak, name))],
  applyAgain: [2, (soak, name) => apply(soak, soak.choices.get(name))],
  badImage: [3, (soak, name) => apply(soak, changed(soak, name, { isBad: true }))],
  async fleet(soak) {
    const wanted = [...soak.choices.keys()].map((name) => changed(soak, name, { isBad: soak.dice.chance(0.3) }));
    await soak.yard.api.applyFleet(wanted.map(requestFor), { consent: true, rollout: { canary: 1, failureBudget: 0 } });
    for (const one of wanted) soak.choices.set(one.name, one);
    return JSON.stringify(wanted);
  },
  scale: [
    5,
    async ({ yard, dice }, name) => {
      const desired = dice.below(5);
      await yard.api.scaleGroup(yard.idOf(name), desired);
      return desired;
    },
  ],
  async upgrade({ yard }, name) {
    yard.aws.addWorld({ publishImages: true });
    await yard.api.upgradeGroup(yard.idOf(name));
  },
  delete: ({ yard }, name) => yard.api.deleteGroup(yard.idOf(name)).then(() => ''),
  pause: [2, ({ yard }, name) => yard.api.pauseGroup(yard.idOf(name)).then(() => '')],
  resume: ({ yard }, name) => yard.api.resumeGroup(yard.idOf(name)).then(() => ''),
  rollback: [
    2,
    async ({ yard, applied }, name) => {
      await yard.api.rollBackGroup(yard.idOf(name));
      applied.delete(yard.idOf(name));
    },
  ],
  async replaceNode({ yard, dice, instanceIds }, name) {
    const id = dice.pick(instanceIds(name));
    if (id) await yard.api.replaceNode(yard.idOf(name), id);
    return id;
  },
  async rebootNode(soak, name) {
    const id = readyNode(soak, name)?.instanceId;
    if (id) await soak.yard.api.rebootNode(soak.yard.idOf(name), id);
    return id;
  },
  async rebalance({ yard, dice }) {
    yard.aws.addWorld(holding(reservation(2, 1 + dice.below(3))));
    await yard.api.startRebalance({});
  },
  scaleUp: [
    2,
    async (soak, name) => {
      const asg = soak.dice.pick(soak.asgs(name));
      if (asg)
        await send(
          soak,
          new SetDesiredCapacityCommand({
            AutoScalingGroupName: asg.AutoScalingGroupName,
            DesiredCapacity: asg.DesiredCapacity + 1,
          }),
        );
    },
  ],
  async scaleDown(soak, name) {
    const InstanceId = readyNode(soak, name)?.instanceId;
    if (InstanceId)
      await send(
        soak,
        new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: true }),
      );
    return InstanceId;
  },
  lose: [
    2,
    async (soak, name) => {
      const id = soak.dice.pick(soak.instanceIds(name));
      if (id) await send(soak, new TerminateInstancesCommand({ InstanceIds: [id] }), EC2Client);
      return id;
    },
  ],
  async interrupt(soak, name) {
    const id = readyNode(soak, name)?.instanceId;
    if (!id) return undefined;
    await soak.yard.emit({ ...INTERRUPTION, detail: { 'instance-id': id } });
    await soak.yard.advance(30);
    await send(soak, new TerminateInstancesCommand({ InstanceIds: [id] }), EC2Client);
    return id;
  },
  incident: [
    6,
    async (soak, name) => {
      const { yard, dice, excuses } = soak;
      const kind = dice.pick([
        'spot-interruption',
        'scale-in',
        'retirement',
        'not-ready',
        'accelerator-fault',
        'accelerator-fault',
      ]);
      const reason = kind === 'accelerator-fault' ? dice.pick(['NvidiaXID63Error', 'NvidiaXID79Error']) : undefined;
      const incident = { group: name, kind, reason, nodes: dice.pick([1, 1, 1, 2]), rebootHeals: dice.chance(0.6) };
      if (!readyNode(soak, name)) return undefined;
      yard.aws.addWorld({ incidents: [incident] });
      soak.hasIncidents = true;
      if (kind === 'not-ready' || reason) excuses.push('NodeNotReady', 'NodesNotReady', 'NoReadyNodes');
      // A sweep comes too seldom to meet the next moves by itself.
      if (dice.chance(0.7)) await yard.invoke('sweeper');
      return JSON.stringify(incident);
    },
  ],
  silence(soak, name) {
    const id = readyNode(soak, name)?.instanceId;
    if (id) soak.cluster.silence(id);
    soak.excuses.push('NodeNotReady', 'NodesNotReady', 'NoReadyNodes', 'DrainBlocked', 'PodEvictionFailure');
    return id;
  },
  async standBy(soak, name) {
    const id = readyNode(soak, name)?.instanceId;
    const AutoScalingGroupName = asgOf(soak, name, id)?.AutoScalingGroupName;
    if (id)
      await send(
        soak,
        new EnterStandbyCommand({ AutoScalingGroupName, InstanceIds: [id], ShouldDecrementDesiredCapacity: true }),
      );
    soak.excuses.push('InstanceInStandby');
    return id;
  },
  budget: [2, (soak, name) => setWorkloads(soak, [...soak.choices.keys()], soak.dice.chance(0.7) ? name : undefined)],
  shortage({ yard, dice, excuses }) {
    const shortage = { zone: dice.pick([undefined, ...ZONES]), forSeconds: dice.pick([30, 120, 3000]) };
    yard.aws.addWorld({ shortages: [shortage] });
    excuses.push('InsufficientCapacity', 'NodeCreationFailure', 'NodeGroupNotUpdatable');
    return JSON.stringify(shortage);
  },
  async outage({ yard, cluster, dice, excuses }) {
    cluster.set({ reachable: false });
    excuses.push('ClusterUnreachable');
    await yard.advance(dice.pick([10, 100]));
    cluster.set({ reachable: true });
  },
  throttle({ yard, dice }) {
    const operation = dice.pick(['ec2:Describe*', 'ec2:Create*', 'autoscaling:*', 'eks:*', 'iam:*']);
    yard.aws.addWorld({ faults: [{ operation, error: 'Throttling', forSeconds: 2.5 }] });
    return operation;
  },
  stop({ yard }) {
    const running = yard.executions.findLast(
      ({ status, stateMachine }) => status === 'RUNNING' && stateMachine !== 'rebalance',
    );
    if (running) yard.stopExecution(running);
  },
  crash: [
    3,
    ({ yard, dice }) => {
      let writesLeft = 1 + dice.below(25);
      const [isKill, note] = [dice.chance(0.5), `at write ${writesLeft}`];
      const stop = yard.aws.intercept((call, proceed) => {
        if (!call.isWrite || call.service === 'sts' || !yard.invocation?.executionArn || --writesLeft > 0)
          return proceed();
        stop();
        return proceed().finally(() => (isKill ? yard.kill() : yard.loseInvocation()));
      });
      return note;
    },
  ],
};
