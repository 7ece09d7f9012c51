import { expect, test } from 'vitest';
import { ADMIN_GRANT } from '../org/support/fixtures.ts';
import { TEAM, teamGrant, teamGroup } from '../org/support/team.ts';
import { DAY, evening, FIRST, HOUR, MINUTE, patched, SECOND } from './support.ts';

const SELF = { type: 'self-managed', size: { min: 1, desired: 1, max: 5 } };
const anyTime = (fields = {}) => patched({ ...SELF, ...fields }, { window: undefined });

test('turning autoUpgrade on or off rolls nothing, although a newer image is out', async () => {
  const { yard, publish, instanceIds } = await evening();
  await yard.apply(anyTime({ image: {} }));
  const before = instanceIds();
  publish();

  await yard.apply(anyTime({ image: { autoUpgrade: true } }));
  await yard.advance(3 * HOUR);
  await yard.apply(anyTime({ image: { autoUpgrade: false } }));

  expect(instanceIds()).toEqual(before);
});

test('takes the newest image that is old enough, where the very newest never is', async () => {
  const { yard, releases } = await evening({ world: { publishImages: { everySeconds: 4 * HOUR } } });
  await yard.apply(anyTime({ type: 'managed', image: { autoUpgrade: { after: '6h' } } }));

  await yard.advance(9.5 * HOUR);
  expect(releases()).toEqual({ [FIRST]: 1 });
  await yard.advance(3 * HOUR);

  expect(releases()).toEqual({ 20270206: 1 });
});

test("stays on its Kubernetes version after the cluster's upgrade", async () => {
  const { yard } = await evening({ world: { Clusters: [{ name: 'ml', version: '1.34' }] } });
  await yard.apply(anyTime());
  yard.aws.addWorld({ Clusters: [{ name: 'ml', version: '1.35' }], publishImages: true });

  await yard.advance(3 * HOUR);

  expect((await yard.status('workers')).image.release).toBe(`1.34.0-${SECOND}`);
});

test('follows a parameter of its own, but not to another version or to an image that was taken back', async () => {
  const image = (number, version, CreationDate) => ({
    ImageId: `ami-0000000${number}`,
    Name: `amazon-eks-node-al2023-x86_64-standard-${version}-gold${number}`,
    CreationDate,
  });
  const Images = [
    image(1, '1.34', '2027-01-01T00:00:00Z'),
    image(2, '1.35', '2027-01-02T00:00:00Z'),
    image(3, '1.34', '2027-02-05T22:00:00Z'),
    image(4, '1.34', '2027-01-03T00:00:00Z'),
  ];
  const naming = (number) => ({ Parameters: [{ Name: '/nodeyard/gold', Value: `ami-0000000${number}` }] });
  const { yard } = await evening({ world: { Images, ...naming(1) } });
  await yard.apply(anyTime({ image: { ssmParameter: '/nodeyard/gold', autoUpgrade: { after: '5h' } } }));
  async function imageAfter(number, hours) {
    yard.aws.addWorld(naming(number));
    await yard.advance(hours * HOUR);
    return (await yard.status('workers')).image.id.at(-1);
  }

  expect([await imageAfter(2, 2), await imageAfter(3, 2), await imageAfter(1, 3), await imageAfter(4, 2)]).toEqual([
    ...'1114',
  ]);
});

test("leaves alone a paused group, a busy one, and one whose owner's change has failed", async () => {
  const { yard, publish, releases, cluster, instanceIds } = await evening({
    world: {
      badImages: ['ami-0bad0bad0bad0bad0'],
      Parameters: [{ Name: '/nodeyard/ami', Value: 'ami-0bad0bad0bad0bad0' }],
    },
  });
  for (const name of ['paused', 'busy', 'failed', 'free']) await yard.apply(anyTime({ name }));
  await yard.api.pauseGroup(yard.idOf('paused'));
  await yard.apply(
    anyTime({ name: 'failed', image: { family: 'al2023', ssmParameter: '/nodeyard/ami', autoUpgrade: { after: 0 } } }),
  );
  await yard.scale('failed', 1);
  cluster.addPod({ name: 'job', on: instanceIds('busy')[0], runSeconds: DAY });
  await yard.submit({ ...anyTime({ name: 'busy', labels: { new: 'label' } }), update: { strategy: 'when-empty' } });
  await yard.advance(MINUTE);
  publish();

  await yard.advance(3 * HOUR);

  for (const name of ['paused', 'busy', 'failed']) expect(Object.keys(releases(name))).toEqual([FIRST]);
  expect(releases('free')).toEqual({ [SECOND]: 1 });
  expect(await yard.status('busy')).toMatchObject({ action: 'apply', generation: 2 });
});

test('a request that overtakes an automatic upgrade before its plan does not get its image', async () => {
  const { yard, publish, releases } = await evening();
  await yard.apply(patched(SELF));
  publish();
  let overtaken: ReturnType<typeof yard.submit> | undefined;
  yard.aws.intercept(async (_call, proceed) => {
    if (yard.invocation?.functionName === 'validate' && !overtaken) {
      overtaken = yard.api.scaleGroup(yard.idOf('workers'), 1);
      await overtaken;
    }
    return proceed();
  });

  await yard.until(() => overtaken);
  const status = await yard.follow(overtaken);

  expect([status.action, status.state, releases()]).toEqual(['scale', 'Ready', { [FIRST]: 1 }]);
});

test('a fleet that a person has halted is not started again', async () => {
  const { yard, publish, releases } = await evening();
  for (const name of ['a', 'b']) await yard.apply(anyTime({ name }));
  publish();
  await yard.until(async () => (await yard.status('a')).generation === 2);

  await yard.api.haltFleet((await yard.status('a')).correlationId);
  await yard.advance(3 * HOUR);

  expect([releases('a'), releases('b')]).toEqual([{ [SECOND]: 1 }, { [FIRST]: 1 }]);
});

test('a group that waits for its jobs holds up no other', async () => {
  const { yard, publish, releases, cluster, instanceIds } = await evening();
  for (const name of ['a', 'b']) {
    await yard.apply(patched({ ...SELF, name }, { strategy: 'when-empty' }));
    cluster.addPod({ name, on: instanceIds(name)[0], runSeconds: 7 * HOUR });
  }
  publish();

  await yard.advance(5 * HOUR);
  expect(releases('b')).toEqual({ [FIRST]: 1, [SECOND]: 1 });
  await yard.advance(2.5 * HOUR);

  expect([releases('a'), releases('b'), cluster.evicted()]).toEqual([{ [SECOND]: 1 }, { [SECOND]: 1 }, []]);
});

test('needs the action upgrade, and stops when the grant is gone', async () => {
  const grants = (...more) => ({ config: { grants: [ADMIN_GRANT, ...more] } });
  const request = teamGroup({ ...SELF, image: { autoUpgrade: { after: 0 } } });
  const { yard: first } = await evening(grants(teamGrant()));
  await first.follow(first.as(TEAM).applyGroup(request));
  const yard = await first.fork(grants(teamGrant({ actions: ['apply'] })));
  await expect(yard.as(TEAM).applyGroup(request)).rejects.toThrow(/needs the action upgrade/);
  yard.aws.addWorld({ publishImages: true });

  await yard.advance(2 * HOUR);
  expect(await yard.status('workers')).toMatchObject({ generation: 1, problems: [{ code: 'UpgradeBlocked' }] });

  await yard.apply(request);
  await yard.advance(2 * HOUR);
  expect(await yard.status('workers')).toMatchObject({ image: { release: `1.35.0-${SECOND}` }, problems: [] });
});

test('asks for new images once an hour for all groups of a kind, in whichever accounts', async () => {
  const { yard } = await evening();
  for (const account of ['111122223333', '444455556666', '777788889999'])
    await yard.apply(anyTime({ cluster: { name: 'ml', region: 'us-east-1', account } }));
  const asked = [];
  yard.aws.intercept((call, proceed) => {
    if (`${call.input.Name}`.endsWith('/image_id')) asked.push(call.account);
    return proceed();
  });

  await yard.advance(3 * HOUR);

  expect(asked).toHaveLength(3);
});
