import { Breach, copyOf, EVENTS, judgeEnd, NOW, poll, resize, steps } from './world.ts';

const PACES = {
  default: { hasDefaultPace: true },
  surge: { maxSurge: 1, maxUnavailable: 0 },
  'terminate-first': { maxSurge: 0, maxUnavailable: 1 },
  'surge and unavailable': { maxSurge: 1, maxUnavailable: 1 },
};

/** Every small group, with each change that takes nodes away. */
export function* scenarios(mostNodes) {
  for (let size = 1; size <= mostNodes; size++) {
    for (const zones of ['a', 'ab', 'abc'].filter(({ length }) => length <= size)) {
      for (const layout of zones.length > 1 ? ['shared', 'per-zone'] : ['shared']) {
        for (const weights of zones.length === 1 && size > 1 ? [[1], [1, 2]] : [[1]]) {
          const group = { size, zones: [...zones], layout, weights, max: size + (size % 2) };
          const name = `${size} in ${zones}, ${layout}${weights.length > 1 ? ', weighted' : ''}`;
          const keptZones =
            size % zones.length === 0 && weights.length === 1 && [...zones.repeat(size / zones.length)].sort().join('');
          for (const [pace, policy] of Object.entries(PACES))
            yield { ...group, name: `roll ${name}, ${pace}`, change: 'roll', policy, keptZones };
          for (const change of ['shrink', 'replace'])
            yield { ...group, name: `${change} ${name}`, change, policy: PACES.surge };
        }
      }
    }
  }
}

function start(scenario) {
  const { size, zones, layout, max, change } = scenario;
  const instances = Array.from({ length: size }, (_, index) => ({
    id: `i${index}`,
    zone: zones[index % zones.length],
    weight: 1,
    version: 0,
    state: 'ready',
    hasPods: true,
  }));
  const asgIn = (own) => {
    const held = instances.filter(({ zone }) => own.includes(zone));
    return { name: own.join(''), key: own.join(''), zones: own, min: 0, desired: held.length, max, instances: held };
  };
  const asgs = layout === 'shared' ? [asgIn(zones)] : zones.map((zone) => asgIn([zone]));
  const wanted = change === 'shrink' ? Math.floor(size / 2) : size;
  const world = {
    asgs,
    leaving: [],
    version: change === 'shrink' ? 0 : 1,
    ledger: { disruptions: {}, sizes: {}, protections: {} },
    terminated: [],
    serial: size,
    floor: wanted,
    sizes: [wanted, wanted],
    added: 0,
    befallen: [],
  };
  if (change === 'replace') {
    world.leaving = asgs.map(({ name }) => name);
    asgs.push({ ...asgIn(zones), name: 'new', desired: 0, instances: [] });
  }
  if (change !== 'roll') resize(world, wanted, scenario);
  return world;
}

/** The same for two worlds that differ only in the ids of their instances, or in what nobody can see any more. */
function keyOf({ asgs, past = [], ledger, terminated, serial: _, ...rest }) {
  const facts = new Map();
  for (const [when, some] of [asgs, past].entries()) {
    for (const { name, instances } of some) {
      for (const {
        id,
        zone,
        weight,
        version,
        state,
        hasPods,
        isCordoned,
        isProtected,
        isRecent,
        inService,
      } of instances) {
        const { reason, phase, since } = ledger.disruptions[id] ?? {};
        const flags = [when === 0 && hasPods, isCordoned, isProtected, isRecent, inService, terminated.includes(id)]
          .map((flag) => (flag ? 1 : 0))
          .join('');
        const entry = reason ? `${reason}${phase}${phase === 'terminated' || phase === 'pending' ? '' : since}` : '';
        facts.set(id, `${facts.get(id) ?? ''}${when}${name}${zone}${weight}${version}${state[0]}${flags}${entry}`);
      }
    }
  }
  const sizes = [asgs, past].map((some) => some.map(({ name, min, desired, max }) => `${name}${min}${desired}${max}`));
  const protections = Object.entries(ledger.protections).map(([name, { others, liftedAt }]) => [
    name,
    others.map((id) => facts.get(id)),
    liftedAt,
  ]);
  const targets = Object.entries(ledger.sizes)
    .sort()
    .map(([name, { wanted, standing, seen, resize: change, zones = {} }]) => [
      name,
      wanted,
      standing,
      seen,
      change,
      Object.entries(zones).sort(),
    ]);
  const awaitsLost = Object.entries(ledger.disruptions).some(
    ([id, { phase, since }]) => !facts.has(id) && since === NOW && (phase === 'cordoned' || phase === 'draining'),
  );
  const { leaving, version, floor, isHalted, isDisturbed, isDone, befallen } = rest;
  return JSON.stringify([
    [...facts.values()].sort(),
    sizes,
    protections,
    targets,
    leaving,
    version,
    floor,
    rest.sizes,
    rest.added,
    !isHalted,
    !isDisturbed,
    !isDone,
    befallen,
    awaitsLost,
    !rest.isTakenBack,
  ]);
}

/**
 * Walks every path on which up to `mostEvents` kinds of event befall the run, in any order. Gives the number of states,
 * or throws with the path to a breach. A path that comes back to one of its own states without an event never settles.
 */
export function explore(scenario, mostEvents) {
  const finished = new Set();
  const open = [[start(scenario), []]];

  function after(world, [label, change], path) {
    const next = copyOf(world);
    try {
      change(next);
    } catch (error) {
      throw error instanceof Breach
        ? new Error(`${error.message}, in "${scenario.name}": ${[...path, label].join(', ')}`)
        : error;
    }
    return next;
  }

  function visit(world, key, path, onPath) {
    if (onPath.has(key)) throw new Error(`It goes round for ever, in "${scenario.name}": ${path.join(', ')}`);
    if (finished.has(key)) return;
    finished.add(key);
    onPath.add(key);
    let isAtRest = true;
    for (const step of steps(world, scenario)) {
      const next = after(world, step, path);
      const nextKey = keyOf(next);
      if (nextKey === key) continue;
      isAtRest = false;
      visit(next, nextKey, [...path, step[0]], onPath);
    }
    onPath.delete(key);
    if (isAtRest) after(world, ['rest', (next) => judgeEnd(next, scenario)], path);
    if (world.isDone) return;

    const befall = (step, kind) => {
      const next = after(world, step, path);
      if (kind) next.befallen = [...world.befallen, kind].sort();
      if (!finished.has(keyOf(next))) open.push([next, [...path, step[0]]]);
    };
    if (world.past) befall(['stale poll', (next) => poll(next, scenario, { isStale: true })]);
    for (const [kind, events] of Object.entries(EVENTS)) {
      if (world.befallen.length >= mostEvents || world.befallen.includes(kind)) continue;
      for (const step of events(world, scenario)) befall(step, kind);
    }
  }

  for (let next = open.pop(); next; next = open.pop()) visit(next[0], keyOf(next[0]), next[1], new Set());
  return finished.size;
}
