import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openTerminal } from '../cli/terminal.ts';
import { actions, scene } from '../lifecycle/support/scene.ts';
import { GROUPS, MOMENTS } from './format-1-groups.ts';

/** A home as the first release saved it, and the statuses that it gave for it. */
const saved = (seconds) =>
  JSON.parse(gunzipSync(readFileSync(`test/fixtures/format-1/home-${seconds}.json.gz`)).toString());

const CHANGED = ['rolling', 'eks-rolling', 'replacing', 'zoning', 'shrinking'];

test.each(MOMENTS)('what was under way %i s into its changes reads the same, and is finished', async (seconds) => {
  const { home, statuses } = saved(seconds);
  const { yard, cluster, instanceIds, asgs } = await scene({ snapshot: home });
  const resting = ['resting', 'efa'].map(instanceIds);
  expect(await yard.api.allGroups({})).toMatchObject(statuses);

  await yard.settle();

  for (const name of CHANGED) {
    const { desired } = GROUPS[name].after.size;
    expect(await yard.status(name), name).toMatchObject({ state: 'Ready', nodes: { ready: desired, desired } });
    expect([name, actions(await yard.plan(GROUPS[name].after))]).toEqual([name, []]);
  }
  expect(await yard.status('rolling-back')).toMatchObject({ state: 'Degraded', nodes: { ready: 3, desired: 3 } });
  expect(asgs('rolling-back')).toMatchObject([{ DesiredCapacity: 3, MaxSize: 3 }]);
  expect(yard.aws.leftovers(yard.idOf('deleting'))).toEqual([]);
  expect(['resting', 'efa'].map(instanceIds)).toEqual(resting);
  expect([cluster.killed(), cluster.nodes().filter(({ ready, cordoned }) => ready && cordoned)]).toEqual([[], []]);
});

test('groups that were at rest go on from where they stood', async () => {
  const { yard, cluster, instanceIds, sizeOf } = await scene({ snapshot: saved(0).home });
  const before = ['resting', 'efa', 'rolled-back'].map(instanceIds);

  await yard.apply({ ...GROUPS.efa.after, tags: { team: 'research' } });
  expect((await yard.submit(GROUPS.resting.after)).outcome).toBe('unchanged');
  expect(await yard.scale('rolled-back', 3)).toMatchObject({ state: 'Ready', problems: [{ code: 'ChangeNotMade' }] });
  expect(['resting', 'efa', 'rolled-back'].map(instanceIds)).toEqual(before);
  expect((await yard.api.timeline(yard.idOf('rolled-back'))).map(({ outcome }) => outcome)).toEqual([
    'Ready',
    'Degraded',
    'Ready',
  ]);

  // The surge that the blocked roll has left is not taken for the group's size.
  cluster.set({ workloads: [] });
  expect((await yard.apply(GROUPS.blocked.after)).state).toBe('Ready');
  expect(sizeOf('blocked')).toEqual(GROUPS.blocked.after.size);
});

test('the command line opens such a home, and finishes its work', async () => {
  const terminal = openTerminal();
  mkdirSync(terminal.home);
  writeFileSync(join(terminal.home, 'sandbox.json'), JSON.stringify(saved(110).home));

  const { groups, rehearsal } = await terminal.json('sandbox', 'advance', '40m');

  expect(groups.filter(({ name }) => CHANGED.includes(name)).map(({ state }) => state)).toEqual(
    CHANGED.map(() => 'Ready'),
  );
  expect(rehearsal.podsKilled).toBe(0);
});
