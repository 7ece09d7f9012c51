import { expect, test } from 'vitest';
import { CLUSTER, estate, QUICK } from '../adoption/estate.ts';
import { group } from '../support/group.ts';
import { openYard } from '../support/open-yard.ts';
import { CRASHES, crashingAt } from './support/crash-sweep.ts';
import { actions, look } from './support/look.ts';

const EFA = { instanceTypes: ['c6in.32xlarge'], efa: true };
const adopt = (yard) => yard.api.adoptGroups({ cluster: CLUSTER });
const release = (yard) => yard.api.releaseGroup(yard.idOf('workers'));

const released =
  (type) =>
  async ({ yard }) => {
    await yard.apply(group({ ...EFA, type }));
    await yard.follow(release(yard));
  };

const STORIES = {
  "adopt of another tool's managed group": {
    prepare: (seen) => seen.plainManaged('workers'),
    send: adopt,
    state: 'Ready',
  },
  "adopt of another tool's ASG": { prepare: (seen) => seen.plainAsg('workers'), send: adopt, state: 'Ready' },
  'adopt of a group that nodeyard made': { prepare: released('self-managed'), send: adopt, state: 'Ready' },
  'release of a managed group': { prepare: ({ yard }) => yard.apply(group(EFA)), send: release, state: 'Released' },
  'release of a self-managed group': {
    prepare: ({ yard }) => yard.apply(group({ ...EFA, type: 'self-managed' })),
    send: release,
    state: 'Released',
  },
};

async function play({ send }, snapshot, request, at, crash) {
  const { yard, region } = look(await openYard({ snapshot }));
  const writes = crashingAt(yard, at, crash);

  // A caller that gets no answer asks again.
  await send(yard).catch(() => send(yard));
  await yard.settle();
  await yard.advance(30);

  // The plan below stores prices, which is no write of the story's.
  const ofStory = [...writes];
  const { state, nodes } = await yard.status('workers');
  const world = {
    state,
    nodes,
    tagged: yard.aws.leftovers(yard.idOf('workers')),
    instances: Object.values(region().instances).map(({ InstanceId, State }) => `${InstanceId} ${State.Name}`),
    changesLeft: request ? actions(await yard.plan(request)) : [],
  };
  await yard.close();
  return { writes: ofStory, world };
}

const cases = Object.entries(STORIES).flatMap(([name, story]) => Object.keys(CRASHES).map((how) => [name, how, story]));

test.each(cases)('%s converges if, after any one write, %s', async (_name, how, story) => {
  const seen = await estate(await openYard({ world: QUICK }));
  await story.prepare(seen);
  await seen.yard.advance(60);
  const [{ request }] = story.send === adopt ? await seen.adopt({ dryRun: true }) : [{}];
  const [snapshot, old] = [seen.yard.snapshot(), seen.runningIds()];
  await seen.yard.close();

  const calm = await play(story, snapshot, request);

  expect(calm.world).toMatchObject({ state: story.state, changesLeft: [] });
  expect(calm.world.instances.toSorted()).toEqual(old.map((id) => `${id} running`));
  expect(calm.world.tagged.length > 0).toBe(story.state === 'Ready');
  expect(calm.writes.length).toBeGreaterThanOrEqual(10);
  for (const [index, write] of calm.writes.entries()) {
    const { world, writes } = await play(story, snapshot, request, index + 1, CRASHES[how]);
    expect(writes.length, `write ${index + 1} was reached`).toBeGreaterThan(index);
    expect(world, `after write ${index + 1}, ${write}`).toEqual(calm.world);
  }
});
