import { beforeEach, describe, expect, test, vi } from 'vitest';
import { actions, scene, TYPES, unitChange } from '../lifecycle/support/scene.ts';
import { group } from '../support/yard.ts';

const release = vi.hoisted(() => ({ isNewer: false }));

// A later release, which renders every template differently.
vi.mock('../../shared/plan/template/template-data.ts', async (original) => {
  const { templateData, ...rest } = await original();
  const newer = { MaintenanceOptions: { AutoRecovery: 'disabled' } };
  return { ...rest, templateData: (...given) => ({ ...templateData(...given), ...(release.isNewer && newer) }) };
});

beforeEach(() => {
  release.isNewer = false;
});

const waiting = ({ problems }) => problems.find(({ code }) => code === 'ChangeWaiting')?.message;

describe.each(TYPES)('under a newer release, a %s group', (type) => {
  const request = group({ type, instanceTypes: ['c6in.32xlarge'], efa: true });

  async function upgraded() {
    const set = await scene();
    await set.yard.apply(request);
    release.isNewer = true;
    const isNewer = () =>
      Object.values(set.region().launchTemplates).some(({ versions }) =>
        Object.values(versions).some(({ data }) => data.MaintenanceOptions),
      );
    return { ...set, before: set.instanceIds(), isNewer };
  }

  test('keeps its nodes through changes that ask for no others, and its plan says what waits', async () => {
    const { yard, before, instanceIds, isNewer } = await upgraded();

    expect(waiting(await yard.plan(request))).toContain('MaintenanceOptions');
    expect((await yard.submit(request)).outcome).toBe('unchanged');
    for (const max of [5, 6]) {
      const other = { ...request, tags: { max: `${max}` }, size: { min: 1, desired: 2, max } };
      expect(unitChange(await yard.plan(other)).impact).toBe('in-place');
      expect(waiting(await yard.apply(other))).toBeDefined();
      expect(actions(await yard.plan(other))).toEqual([]);
    }
    await yard.scale('workers', 2);

    expect([instanceIds(), isNewer()]).toEqual([before, false]);
  });

  test.each([
    ['its next roll', { userData: { before: ['echo two'] } }],
    ['an upgrade', undefined],
  ])('gets the difference with %s', async (_, change) => {
    const { yard, before, instanceIds, isNewer } = await upgraded();

    expect((await (change ? yard.apply({ ...request, ...change }) : yard.upgrade('workers'))).state).toBe('Ready');

    expect([instanceIds().filter((id) => before.includes(id)), isNewer()]).toEqual([[], true]);
    expect(waiting(await yard.plan({ ...request, ...change }))).toBeUndefined();
  });
});
