import { decide } from '../../shared/nodes/decide.ts';
import { acknowledge, followAutoscaler, isTerminated, READ_LAG_MS, retarget } from '../../shared/nodes/ledger.ts';
import { wantedSizes } from '../../shared/nodes/sizes.ts';
import { sum } from '../../shared/spec/sum.ts';

// A small group, its ASGs and its cluster as plain data, and all that can happen to them next.

/** The clock stands still. Time passes by making all that the ledger holds old. */
export const NOW = 10 * READ_LAG_MS;
export const LONG_AGO = NOW - READ_LAG_MS - 1;

export class Breach extends Error {}

const weightOf = (instances) => sum(instances.map(({ weight }) => weight));
const instancesOf = (world) => world.asgs.flatMap(({ instances }) => instances);
const isReady = ({ state }) => state === 'ready';
const plannedIn = (world) => world.asgs.filter(({ name }) => !world.leaving.includes(name));

const copyOfEach = (table) => Object.fromEntries(Object.entries(table).map(([key, value]) => [key, { ...value }]));
const copyOfLedger = ({ disruptions, sizes, protections }) => ({
  disruptions: copyOfEach(disruptions),
  sizes: copyOfEach(sizes),
  protections: copyOfEach(protections),
});
const copyOfAsgs = (asgs) =>
  asgs.map((asg) => ({ ...asg, instances: asg.instances.map((instance) => ({ ...instance })) }));

/** What is not copied here is replaced, and never edited. */
export const copyOf = (world) => ({
  ...world,
  asgs: copyOfAsgs(world.asgs),
  ledger: copyOfLedger(world.ledger),
  terminated: [...world.terminated],
});

function observe(world, asgs) {
  const nodeOf = ({ id, zone, weight, version, state, isCordoned, isProtected, isRecent, inService }) => ({
    instanceId: id,
    zone,
    weight,
    inService: inService ?? state !== 'booting',
    isProtected,
    health: state === 'ready' ? 'usable' : 'unregistered',
    outdated: version !== world.version,
    isRecent,
    isCordoned,
  });
  const units = asgs
    .filter(({ name }) => world.asgs.some((asg) => asg.name === name))
    .map(({ name, key, min, desired, max, instances }) => ({
      name,
      key,
      hasServed: true,
      size: { min, desired, max },
      nodes: instances.map(nodeOf),
      shuttingDown: [],
      state: 'steady',
      mayHideNodes: world.isTakenBack,
    }));
  return { units };
}

function goalOf(world, { policy, weights, max }) {
  const bounds = { min: 0, max, hasMixedWeights: weights.length > 1 };
  return {
    mode: world.isHalted ? 'halt' : 'converge',
    planned: Object.fromEntries(plannedIn(world).map(({ name }) => [name, bounds])),
    leaving: world.isHalted ? [] : world.leaving,
    policy: { ...policy, drainSeconds: Infinity },
    batch: 1,
  };
}

function end(world, scenario, asg, instance, unnoticed = 0) {
  if (instance.hasPods) throw new Breach('Drain first');
  asg.instances = asg.instances.filter((other) => other !== instance);
  const unavailable =
    scenario.policy.maxSurge === 0 ? Math.max(...scenario.weights) : (scenario.policy.maxUnavailable ?? 0);
  const left = weightOf(instancesOf(world).filter(isReady)) + unnoticed;
  if (isReady(instance) && left < world.floor - unavailable) throw new Breach('Keep the floor');
}

/** As AWS does each call. Gives false where it refuses. */
function perform(world, scenario, action, unnoticed) {
  const asg = world.asgs.find(({ name }) => name === action.unit);
  const instance = instancesOf(world).find(({ id }) => id === action.instanceId);
  if (action.type === 'cordon' || action.type === 'uncordon')
    Object.assign(instance ?? {}, { isCordoned: action.type === 'cordon' && instance?.state === 'ready' });
  else if (action.type === 'protect' || action.type === 'unprotect') {
    for (const one of asg.instances)
      if (action.instanceIds.includes(one.id)) one.isProtected = action.type === 'protect';
  } else if (action.type === 'bound')
    Object.assign(asg, {
      min: action.min,
      max: action.max,
      desired: Math.max(action.min, Math.min(asg.desired, action.max)),
    });
  else if (action.type === 'grow' || action.type === 'cut') {
    if (action.desired > asg.max) return false;
    asg.desired = action.type === 'cut' ? action.desired : Math.max(asg.desired, action.desired);
  } else if (action.type === 'terminate') {
    if (world.terminated.includes(action.instanceId)) throw new Breach('Once');
    if (asg.desired - action.decrement < asg.min) return false;
    // The worse reading: an instance that is shutting down already lowers the desired size too.
    asg.desired -= action.decrement;
    world.terminated.push(action.instanceId);
    if (instance) end(world, scenario, asg, instance, unnoticed);
  } else if (action.type === 'delete') {
    for (const one of asg.instances) end(world, scenario, asg, one, unnoticed);
    world.asgs = world.asgs.filter((other) => other !== asg);
    delete world.ledger.sizes[asg.name];
    delete world.ledger.protections[asg.name];
  }
  return true;
}

/** One task, in the executor's order. It dies after `effects` effects. Gives how many it had. */
export function poll(world, scenario, { isStale = false, effects = Infinity } = {}) {
  const observed = observe(world, isStale ? world.past : world.asgs);
  const nodes = observed.units.flatMap((unit) => unit.nodes);
  const isLost = ({ id }) => !instancesOf(world).some((one) => one.id === id) && !world.terminated.includes(id);
  const unnoticed = isStale ? weightOf(instancesOf({ asgs: world.past }).filter(isReady).filter(isLost)) : 0;
  let done = 0;
  const effect = (work) => (done++ < effects ? work() : false);
  const store = (ledger) => effect(() => Object.assign(world, { ledger: copyOfLedger(ledger) }));

  for (let { ledger } = world; ; ) {
    const decision = decide(goalOf(world, scenario), observed, ledger, NOW);
    const ofType = (...types) => decision.actions.filter(({ type }) => types.includes(type));
    const onNode = (action) => {
      effect(() => perform(world, scenario, action));
      Object.assign(nodes.find(({ instanceId }) => instanceId === action.instanceId) ?? {}, {
        isCordoned: action.type === 'cordon',
      });
    };
    ledger = decision.ledger;
    ofType('uncordon', 'unprotect').forEach(onNode);
    if (decision.next !== 'again' || ofType('cordon').length > 0) store(ledger);
    // The executor lists the cluster's nodes again before it takes an instance for one that has none.
    for (const node of nodes.filter((one) =>
      ofType('cordon').some(({ instanceId }) => instanceId === one.instanceId),
    )) {
      if (node.inService && instancesOf(world).some((one) => one.id === node.instanceId && isReady(one)))
        node.health = 'usable';
    }
    ofType('cordon').forEach(onNode);
    for (const { type, instanceId } of ofType('inspect', 'drain')) {
      const instance = instancesOf(world).find(({ id }) => id === instanceId);
      const found = { remaining: instance?.hasPods ? 1 : 0, blocked: [] };
      nodes.find((node) => node.instanceId === instanceId)[type === 'drain' ? 'drain' : 'pods'] = found;
      if (type === 'drain' && instance?.hasPods) effect(() => Object.assign(instance, { hasPods: false }));
    }
    if (decision.next === 'again') continue;

    for (const { name, size } of observed.units) {
      const actions = decision.actions.filter(
        ({ unit, type }) => unit === name && type !== 'unprotect' && type !== 'hide',
      );
      const refused = actions.findIndex((action) => !effect(() => perform(world, scenario, action, unnoticed)));
      acknowledge(ledger, actions, { from: size.desired, answered: refused < 0 ? actions.length : refused }, NOW);
    }
    store(ledger);
    world.isDone = decision.next === 'done' && done <= effects;
    return done;
  }
}

/** As Validate does it. Gives false while it would wait. */
export function resize(world, total, { max }) {
  if (instancesOf(world).some(({ id }) => isTerminated(world.ledger, id, NOW))) return false;
  const targets = world.asgs.map(({ name, desired }) => {
    const stored = world.ledger.sizes[name];
    return stored
      ? (followAutoscaler(stored, desired, NOW) ?? stored)
      : { wanted: desired, standing: desired, seen: desired };
  });
  const holdings = world.asgs.map(({ name, key, instances }, index) => ({
    name,
    key,
    wanted: targets[index].wanted,
    running: weightOf(instances),
  }));
  const planned = plannedIn(world);
  const sizes = wantedSizes(
    planned.map(({ key }) => ({ key, size: { min: 0, desired: 0, max } })),
    holdings,
    { resize: total },
  );
  for (const [index, asg] of world.asgs.entries())
    world.ledger.sizes[asg.name] = retarget(targets[index], sizes[planned.indexOf(asg)] ?? 0);
  return true;
}

function letTimePass(world) {
  const { disruptions, sizes, protections } = world.ledger;
  for (const disruption of Object.values(disruptions)) disruption.since = LONG_AGO;
  for (const target of Object.values(sizes)) target.resize &&= { ...target.resize, at: LONG_AGO };
  for (const protection of Object.values(protections)) protection.liftedAt &&= LONG_AGO;
  Object.assign(world, { past: undefined, isTakenBack: false });
}

/** An ASG launches into any of its emptiest zones, and ends any instance that is not protected. */
function* scaling(world, scenario, asg, index) {
  const inZone = (zone) => asg.instances.filter((instance) => instance.zone === zone).length;
  const excess = weightOf(asg.instances) - asg.desired;
  for (const zone of excess < 0 ? asg.zones : []) {
    if (asg.zones.some((other) => inZone(other) < inZone(zone))) continue;
    for (const weight of scenario.weights) {
      const version = world.leaving.includes(asg.name) ? 0 : world.version;
      yield [
        `launch ${zone}`,
        (next) =>
          next.asgs[index].instances.push({
            id: `i${next.serial++}`,
            zone,
            weight,
            version,
            state: 'booting',
            isRecent: true,
          }),
      ];
    }
  }
  for (const [place, { id, weight, isProtected }] of asg.instances.entries()) {
    if (isProtected || weight > excess) continue;
    yield [
      `scale in ${id}`,
      (next) => {
        const own = next.asgs[index];
        // What a group with weights does after a move of others' is not the pipeline's doing.
        if (next.isDisturbed && scenario.weights.length > 1)
          Object.assign(own.instances[place], { hasPods: false, state: 'booting' });
        end(next, scenario, own, own.instances[place], Infinity);
      },
    ];
  }
}

/** What happens by itself. Every path that takes these whenever they are due must end settled. */
export function* steps(world, scenario) {
  if (!world.isDone) yield ['poll', (next) => poll(next, scenario)];
  yield ['time passes', letTimePass];
  for (const [index, asg] of world.asgs.entries()) {
    const moves = [...scaling(world, scenario, asg, index)];
    yield* moves;
    for (const [place, { id, state }] of asg.instances.entries()) {
      // From being in service, a node takes longer to join than reads lag, and than its ASG takes to scale in.
      const isSeen = !world.past || instancesOf({ asgs: world.past }).some((one) => one.id === id && one.inService);
      if (state === 'booting' && isSeen && moves.length === 0) {
        yield [
          `join ${id}`,
          (next) =>
            Object.assign(next.asgs[index].instances[place], {
              state: 'ready',
              inService: undefined,
              hasPods: true,
            }),
        ];
      }
      if (state === 'failed' && !world.ledger.disruptions[id] && !world.isHalted) {
        yield [
          `give up on ${id}`,
          (next) =>
            Object.assign(next.ledger.disruptions, { [id]: { reason: 'unusable', phase: 'pending', since: NOW } }),
        ];
      }
    }
  }
}

function disturb(world, change = 0) {
  world.isDisturbed = true;
  world.sizes = [Math.min(world.sizes[0], world.sizes[0] + change), Math.max(world.sizes[1], world.sizes[1] + change)];
  world.floor += Math.min(0, change);
  world.added += Math.max(0, change);
}

/** What befalls a run, by kind. Each kind happens at most once on a path. */
export const EVENTS = {
  *request(world, scenario) {
    const toVersion = (version) => (next) => Object.assign(next, { version, isTakenBack: true });
    yield ['roll again', toVersion(world.version + 1)];
    if (world.version > 0) yield ['roll back', toVersion(0)];
    yield [
      'give up',
      (next) =>
        Object.assign(next, { isHalted: true, sizes: [0, Math.max(scenario.size + next.added, next.sizes[1])] }),
    ];
    for (const total of [scenario.size - 1, scenario.size + 1]) {
      yield [
        `scale ${total}`,
        (next) => {
          if (!resize(next, total, scenario)) return;
          // A move of the autoscaler's that is not read yet comes after the request.
          const slack = next.isDisturbed ? Math.max(...scenario.weights) : 0;
          Object.assign(next, { floor: Math.min(next.floor, total - slack), sizes: [total - slack, total + slack] });
        },
      ];
    }
  },
  *failure(world) {
    for (const { id } of instancesOf(world).filter(({ state }) => state === 'booting')) {
      yield [
        `fail ${id}`,
        (next) =>
          Object.assign(
            instancesOf(next).find((one) => one.id === id),
            { state: 'failed' },
          ) && disturb(next),
      ];
    }
  },
  *loss(world) {
    for (const [index, asg] of world.asgs.entries()) {
      for (const [place, { id }] of asg.instances.entries())
        yield [`lose ${id}`, (next) => next.asgs[index].instances.splice(place, 1) && disturb(next)];
    }
  },
  *autoscaler(world) {
    for (const [index, asg] of world.asgs.entries()) {
      if (asg.desired < asg.max) yield [`grow ${asg.name}`, (next) => ++next.asgs[index].desired && disturb(next, 1)];
      for (const [place, { id, weight, state }] of asg.instances.entries()) {
        if (state !== 'ready' || asg.desired < weight) continue;
        yield [
          `scale down ${id}`,
          (next) => {
            next.asgs[index].instances.splice(place, 1);
            next.asgs[index].desired -= weight;
            disturb(next, -weight);
          },
        ];
      }
    }
  },
  *lag(world) {
    yield ['reads stop', (next) => Object.assign(next, { past: copyOfAsgs(next.asgs) })];
    if (instancesOf(world).every(({ state }) => state !== 'booting')) return;
    yield [
      'reads stop with all in service',
      (next) => {
        for (const one of instancesOf(next)) if (one.state === 'booting') one.inService = true;
        next.past = copyOfAsgs(next.asgs);
      },
    ];
  },
  *crash(world, scenario) {
    const effects = poll(copyOf(world), scenario);
    for (let count = 1; count < effects; count++)
      yield [`crash after ${count}`, (next) => poll(next, scenario, { effects: count })];
  },
};

/**
 * The surge that stands in for instances that never join, where the floor spares no node. A halt cannot tell them from slow
 * ones, so the clean-up's time-out ends it, with `SurgeKept`.
 */
function standingIn(world) {
  const ready = instancesOf(world).filter(isReady);
  const sparesNode = ready.some(({ weight }) => weightOf(ready) - weight >= world.floor);
  return world.isHalted && !sparesNode ? weightOf(instancesOf(world).filter(({ state }) => state === 'failed')) : 0;
}

/** The laws that hold once nothing more can happen. */
export function judgeEnd(world, scenario) {
  const instances = instancesOf(world);
  const planned = plannedIn(world);
  const total = sum(planned.map(({ desired }) => desired));
  const mayStay = (asg) => weightOf(asg.instances) > asg.desired || !world.isDone;
  const standIns = world.isDone ? 0 : standingIn(world);
  if (!world.isDone && standIns === 0) throw new Breach('It does not settle');
  if (instances.some(({ isCordoned }) => isCordoned)) throw new Breach('Undo whole: a cordon');
  if (world.asgs.some((asg) => asg.instances.some(({ isProtected }) => isProtected) && !mayStay(asg)))
    throw new Breach('Undo whole: protection');
  if (planned.some(({ max, desired }) => max > Math.max(scenario.max, desired)))
    throw new Breach('Undo whole: a maximum');
  if (total < world.sizes[0] || total > world.sizes[1] + standIns) throw new Breach(`Keep the size: ${total}`);
  if (world.isHalted) return;
  if (planned.length < world.asgs.length || instances.some(({ version }) => version !== world.version))
    throw new Breach('Tell the truth');
  const zones = instances
    .map(({ zone }) => zone)
    .sort()
    .join('');
  if (scenario.keptZones && !world.isDisturbed && total === scenario.size && zones !== scenario.keptZones)
    throw new Breach(`Keep the zones: ${zones}`);
}
