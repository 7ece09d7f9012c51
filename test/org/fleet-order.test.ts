import { expect, test } from 'vitest';
import { createYard, group } from '../support/yard.ts';
import { finished, groups, http } from './support/fixtures.ts';

test('a fleet that waited out a freeze undoes neither a fix nor a deletion that came after it', async () => {
  const yard = await createYard();
  const named = (name: string, desired: number) => group({ name, size: { min: 1, desired, max: 4 } });
  await yard.apply(named('doomed', 1));
  await yard.api.setFreeze({ frozen: true });
  const { id } = await yard.api.applyFleet([named('fixed', 1), named('doomed', 2), named('other', 1)], {
    consent: true,
  });
  await yard.advance(60);

  await yard.apply(named('fixed', 3));
  await yard.delete('doomed');
  await yard.api.setFreeze({ frozen: false });
  await yard.settle();

  expect((await yard.api.getFleet(id)).groups.map(({ outcome }) => outcome)).toEqual([
    'unchanged',
    'unchanged',
    'succeeded',
  ]);
  expect([(await yard.status('fixed')).nodes.desired, (await yard.status('doomed')).state]).toEqual([3, 'Deleted']);
});

test('a fleet that is halted while it waits for parts starts nothing when the last one comes', async () => {
  const yard = await createYard();
  const [first, second] = groups(2);
  const { json } = await http(yard, 'POST /fleets', { body: { action: 'apply', groups: [first], more: true } });

  await yard.api.haltFleet(json.id);
  await http(yard, `PUT /fleets/${json.id}/parts/1`, { body: { groups: [second] } });
  await yard.settle();

  expect([(await yard.api.getFleet(json.id)).state, await yard.api.allGroups()]).toEqual(['Halted', []]);
});

test('a request outranks a fleet that was ordered earlier in the same second', async () => {
  const yard = await createYard();
  await yard.api.setFreeze({ frozen: true });
  await yard.api.applyFleet([group({ size: { min: 1, max: 4 } })]);
  await yard.advance(0.2);

  await yard.apply(group({ size: { min: 1, max: 6 } }));
  await yard.api.setFreeze({ frozen: false });
  await yard.settle();

  expect((await yard.plan(group({ size: { min: 1, max: 6 } }))).changes.filter(({ fields }) => fields)).toEqual([]);
});

test.each([1, 2])('taking a change back outranks the fleet that has yet to reach these %i groups', async (count) => {
  const yard = await createYard();
  const [first, ...rest] = groups(count + 1);
  await finished(yard, yard.api.applyFleet([first, ...rest]));
  const changed = [first, ...rest].map((request) => ({ ...request, size: { min: 2, max: 2 } }));
  await yard.api.applyFleet(changed, { rollout: { canary: 1 } });
  await yard.advance(5);

  expect((await yard.api.plan(rest)).filter(({ unchanged }) => unchanged)).toEqual([]);
  await (count === 1 ? yard.submit(rest[0]) : yard.api.applyFleet(rest));
  await yard.settle();

  expect((await yard.api.allGroups()).map(({ nodes }) => nodes.desired)).toEqual([2, ...rest.map(() => 1)]);
});
