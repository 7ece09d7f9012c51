import { expect, test } from 'vitest';
import { group, openYard } from '../../support/yard.ts';
import { actions, look } from './scene.ts';

/** Short delays leave every write in place, with fewer polls between them. */
export const timings = {
  nodegroupSetup: 3,
  scaling: 1,
  launch: 2,
  boot: 4,
  terminate: 3,
  interfaceLinger: 2,
  configUpdate: 2,
  nodegroupCleanup: 2,
  profilePropagation: 1,
};
const ZONES = ['us-east-1a', 'us-east-1b'];

/** Each write is a case. Fewer than this would mean that the sweep has lost sight of some. */
const FEWEST_WRITES = {
  create: 30,
  roll: 28,
  replace: 50,
  delete: 38,
  rollback: 20,
  resume: 15,
  'node replace': 12,
  'node reboot': 8,
  'Spot warning': 4,
  'scale-in': 5,
  retirement: 15,
  'repair by reboot': 10,
  'repair by replacement': 8,
};

const isWrite = ({ isWrite, service }) => isWrite && service !== 'sts';

/** Each takes effect after the write has. */
export const CRASHES = {
  'its answer is lost': () => {
    throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
  },
  'the execution is killed': (yard) => yard.kill(),
};

function stories(type) {
  const base = group({ type, instanceTypes: ['c6in.32xlarge'], efa: true, zones: [ZONES[0]] });
  const applying = (request) => ({ request, send: (yard, options) => yard.submit(request, options) });
  const changed = { ...base, userData: { before: ['echo two'] } };
  const onNode = (operation) => ({
    from: base,
    request: base,
    oldInstances: operation === 'rebootNode' ? 2 : 1,
    send: (yard, options, [first]) => yard.api[operation](yard.idOf('workers'), first, options),
  });
  const repaired = { ...base, nodeRepair: true, size: { min: 2, max: 4 } };
  const befalling = (kind, seconds, more = {}) => ({
    from: repaired,
    request: repaired,
    seconds,
    oldInstances: 1,
    lowestReady: 1,
    send: async (yard) => yard.aws.addWorld({ incidents: [{ group: 'workers', kind, ...more }] }),
  });
  const repairs = { 'repair by reboot': { ...befalling('accelerator-fault', 1000), oldInstances: 2 } };
  // The rest is EKS's in a managed group, or no different there.
  const incidents = {
    'Spot warning': befalling('spot-interruption', 200),
    'scale-in': befalling('scale-in', 200),
    // After its first writes, it is a node's replacement.
    retirement: { ...befalling('retirement', 700), lowestReady: 2, firstWrites: 10 },
    'repair by replacement': befalling('accelerator-fault', 800, { reason: 'NvidiaXID79Error' }),
  };
  return {
    ...(type === 'managed' ? repairs : incidents),
    rollback: {
      from: base,
      prepare: (yard) => yard.apply(changed),
      request: base,
      send: (yard, options) => yard.api.rollBackGroup(yard.idOf('workers'), options),
    },
    resume: {
      from: base,
      prepare: (yard) => yard.api.pauseGroup(yard.idOf('workers')).then(() => yard.apply(changed)),
      request: changed,
      send: (yard) => yard.api.resumeGroup(yard.idOf('workers')),
    },
    'node replace': onNode('replaceNode'),
    'node reboot': onNode('rebootNode'),
    create: applying(base),
    roll: { from: base, ...applying(changed) },
    replace: { from: base, ...applying({ ...base, zones: [ZONES[1]] }) },
    delete: { from: base, send: (yard, options) => yard.api.deleteGroup(yard.idOf('workers'), options) },
  };
}

async function startingPoint({ from, prepare }) {
  const { yard, cluster, instanceIds } = look(await openYard({ world: { timings } }));
  if (from) await yard.apply(from);
  await prepare?.(yard);
  for (const on of instanceIds()) cluster.addPod({ name: `pod-${on}`, on, graceSeconds: 2 });
  await yard.advance(1);
  const snapshot = yard.snapshot();
  await yard.close();
  return snapshot;
}

/** Lists the pipeline's writes, and crashes after number `at`. */
export function crashingAt(yard, at, crash, isOver = () => false) {
  const writes = [];
  yard.aws.intercept(async (call, proceed) => {
    if (!isWrite(call) || !yard.invocation || isOver()) return proceed();
    const number = writes.push(`${call.service}:${call.operation}`);
    return number === at ? proceed().finally(() => crash(yard)) : proceed();
  });
  return writes;
}

/** Runs the story once, crashing after write number `at`, and tells how the world looks afterwards. */
async function play(story, snapshot, at, crash) {
  const { yard, cluster, watchReady, census, instanceIds, asgs } = look(await openYard({ snapshot }));
  const old = instanceIds();
  const ready = watchReady();
  let isOver = false;
  const writes = crashingAt(yard, at, crash, () => isOver);

  // A caller that gets no answer asks again.
  const send = () => story.send(yard, { consent: true, idempotencyKey: 'once' }, old);
  await send().catch(send);
  await yard.settle();
  await yard.advance(story.seconds ?? 30);
  isOver = true;

  const { state, nodes } = await (story.seconds ? yard.live : yard.status)('workers');
  const world = {
    state,
    nodes,
    resources: census(),
    sizes: asgs().map(({ MinSize, DesiredCapacity, MaxSize }) => [MinSize, DesiredCapacity, MaxSize]),
    instances: instanceIds().length,
    oldInstances: instanceIds().filter((id) => old.includes(id)).length,
    cordoned: cluster.nodes().filter((node) => node.ready && node.cordoned).length,
    // How low an incident takes it depends on when the pipeline happens to look.
    lowestReady: Math.min(ready.lowest, story.lowestReady ?? Infinity),
    killedPods: cluster.killed(),
    changesLeft: story.request ? actions(await yard.plan(story.request)) : yard.aws.leftovers(),
  };
  await yard.close();
  return { writes, world };
}

/** For every write of each story, crashes there in each way, and expects the world that no crash leaves. */
export function sweepCrashes(type) {
  const cases = Object.entries(stories(type)).flatMap(([name, story]) =>
    Object.keys(CRASHES).map((how) => [name, how, story]),
  );

  test.each(cases)(
    `a ${type} %s converges if, after any one write, %s`,
    { timeout: 600_000 },
    async (name, how, story) => {
      const snapshot = await startingPoint(story);
      const calm = await play(story, snapshot);
      const size = name === 'delete' ? 0 : 2;
      expect(calm.world).toMatchObject({
        state: name === 'delete' ? 'Deleted' : 'Ready',
        instances: size,
        oldInstances: story.oldInstances ?? 0,
        lowestReady: story.lowestReady ?? (name === 'node reboot' ? size - 1 : story.from ? size : 0),
        killedPods: [],
        changesLeft: [],
      });

      expect(calm.writes.length).toBeGreaterThanOrEqual(FEWEST_WRITES[name]);

      for (const [index, write] of calm.writes.slice(0, story.firstWrites).entries()) {
        const { world, writes } = await play(story, snapshot, index + 1, CRASHES[how]);
        expect(writes.length, `write ${index + 1} was reached`).toBeGreaterThan(index);
        expect(world, `after write ${index + 1}, ${write}`).toEqual(calm.world);
      }
    },
  );
}
