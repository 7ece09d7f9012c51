import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { evening, HOUR } from './support.ts';

const small = (fields) => group({ size: { desired: 1 }, ...fields });

async function sweepHourly(yard, hours) {
  for (let hour = 0; hour < hours; hour++) {
    await yard.advance(HOUR);
    await yard.invoke('sweeper');
  }
}

test('warns of a new certificate authority until the nodes have been made since', async () => {
  const { yard, codes, publish } = await evening({ schedules: [] });
  await yard.apply(small({ type: 'self-managed' }));
  const scheduledEvents = { firstAutoActivation: '2027-08-01T00:00:00Z' };
  yard.aws.addWorld({ CertificateAuthorities: [{ clusterName: 'ml', id: 'next', scheduledEvents }] });
  await yard.apply(small({ name: 'later' }));

  await sweepHourly(yard, 24);
  expect((await yard.status('workers')).problems).toMatchObject([
    { code: 'AuthorityRotating', message: expect.stringContaining('from 2027-08-01') },
  ]);
  expect(await codes('later')).toEqual([]);

  await yard.apply(small({ type: 'self-managed', tags: { rolls: 'nothing' } }));
  await sweepHourly(yard, 1);
  expect(await codes()).toEqual(['AuthorityRotating']);

  publish();
  await yard.upgrade('workers');
  await sweepHourly(yard, 1);
  expect(await codes()).toEqual([]);
});

test('says so if the member role may not read the authorities', async () => {
  const faults = [{ operation: 'ListCertificateAuthorities', error: 'AccessDeniedException', status: 403 }];
  const { yard, codes } = await evening({ world: { faults }, schedules: [] });
  await yard.apply(small());

  await sweepHourly(yard, 24);

  expect(await codes()).toEqual(['RotationUnchecked']);
});

test("warns a month before a pinned image's deprecation", async () => {
  const Images = [{ ImageId: 'ami-00000001', DeprecationTime: '2027-03-08T02:00:00Z' }];
  const { yard, codes } = await evening({ world: { Images } });
  await yard.apply(small({ image: { family: 'al2023', id: 'ami-00000001' } }));

  await yard.advance(2 * HOUR);
  expect(await codes()).toEqual([]);
  await yard.advance(4 * HOUR);
  expect(await codes()).toEqual(['PinnedImageExpiring']);
});

test('warns a month before AWS withdraws a Windows image', async () => {
  const { yard, codes } = await evening({ startsAt: Date.parse('2027-03-10T00:00:00Z') });
  await yard.apply(small({ image: { family: 'windows' } }));

  await yard.advance(2 * HOUR);

  expect(await codes()).toContain('PinnedImageExpiring');
});
