import { expect, test } from 'vitest';
import { openTerminal, request } from './terminal.ts';

const RESERVATION = {
  CapacityReservationId: 'cr-0123456789abcdef0',
  OwnerId: '111122223333',
  InstanceType: 'm6i.large',
  AvailabilityZone: 'us-east-1a',
  AvailabilityZoneId: 'use1-az6',
  TotalInstanceCount: 4,
};

async function planIn(world: object, overrides: object) {
  const { write, json } = openTerminal();
  return json('plan', write('group.yaml', request(overrides)), '--world', write('world.json', JSON.stringify(world)));
}

test.each(['us-east-1a', 'use1-az6'])('a pasted reservation is in the zone that it says: %s', async (zone) => {
  const group = { zones: [zone], capacity: { reservation: RESERVATION.CapacityReservationId } };

  expect(await planIn({ CapacityReservations: [RESERVATION] }, group)).toMatchObject({ exit: 0 });
});

test.each(['44', '44.0', '4.4e1'])('a quota of %s is a number, where the Value of a tag stays text', async (value) => {
  const { write, json } = openTerminal();
  const world = `Quotas: [{ QuotaCode: L-1216C47A, Value: ${value} }]
KeyPairs: [{ KeyName: k, Tags: [{ Key: 1, Value: ${value} }] }]`;
  const large = write('group.yaml', request({ size: { min: 23, max: 23 } }));

  const { groups } = await json('plan', large, '--world', write('world.yaml', world));

  expect(groups[0].problems).toMatchObject([
    { code: expect.stringContaining('Quota'), message: expect.stringContaining('44') },
  ]);
});

test('every other number of a world may have a fraction, and a word is no number', async () => {
  const { write, json, run } = openTerminal();
  const world = `
Prices: [{ InstanceType: m6i.large, OnDemand: 0.5, Spot: 0.25 }, { VolumeType: gp3, GiBMonth: 0.73 }]
InstanceTypes:
  - InstanceType: x9.large
    VCpuInfo: { DefaultVCpus: 2 }
    MemoryInfo: { SizeInMiB: 8192 }
    ProcessorInfo: { SupportedArchitectures: [x86_64], SustainedClockSpeedInGhz: 3.5 }
    EbsInfo: { EbsOptimizedInfo: { BaselineThroughputInMBps: 81.25, MaximumThroughputInMBps: 1250.0 } }
    NetworkInfo: { NetworkCards: [{ BaselineBandwidthInGbps: 0.781, PeakBandwidthInGbps: 12.5 }] }
CapacityReservations: [${JSON.stringify({ ...RESERVATION, InstanceType: 'c6i.large', CreateDate: 1700000000.5 })}]
Kubernetes: [{ cluster: ml, workloads: [{ name: w, replicas: 0, startSeconds: 0.5, graceSeconds: 1.5, runSeconds: 2.5 }] }]
timings: { boot: 1.5 }
staleReadSeconds: 0.5
publishImages: { everySeconds: 3600.5 }
shortages: [{ instanceType: c6i.large, forSeconds: 0.5 }]
faults: [{ operation: RebootInstances, error: Broken, forSeconds: 0.5 }]`;

  const planned = await json('plan', write('group.yaml', request()), '--world', write('world.yaml', world));

  expect(planned).toMatchObject({ exit: 0, groups: [{ cost: { hourly: 1.16 } }] });
  const wordy = write('word.yaml', 'Quotas: [{ QuotaCode: L-1216C47A, Value: 4x }]');
  expect((await run(['status', '--world', wordy])).text).toContain('expected a number, not "4x"');
});

test('the output of describe-cluster is a world as it stands', async () => {
  const world = { cluster: { name: 'ml', version: '1.32' } };

  expect(await planIn(world, { image: { family: 'al2' } })).toMatchObject({ exit: 0 });
});
