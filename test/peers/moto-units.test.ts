import { beforeAll, expect, test } from 'vitest';
import { compareAsg, createAsg, deleteAsg, resizeAsg, updateAsg } from '../../shared/resources/auto-scaling-group.ts';
import { instanceProfile } from '../../shared/resources/instance-profile.ts';
import { addVersion, launchTemplate } from '../../shared/resources/launch-template.ts';
import { converge, observeOwned } from '../../shared/resources/lifecycle.ts';
import { observeUnit } from '../../shared/resources/live-unit.ts';
import { diffConfig } from '../../shared/resources/managed-config.ts';
import {
  compareInPlace,
  createManagedGroup,
  deleteManagedGroup,
  diffVersions,
  managedInput,
  updateConfig,
} from '../../shared/resources/managed-node-group.ts';
import { nodeRole } from '../../shared/resources/node-role.ts';
import { chooseVersion } from '../../shared/resources/template-versions.ts';
import { type Moto, openMoto } from './moto-account.ts';

let moto: Moto;

beforeAll(async () => {
  moto = await openMoto();
  return moto.stop;
});

/** Moto lists a template's own tags among those for its instances, where EC2's API has no place for them. */
async function describeTemplate(scope, unit) {
  const live = await observeOwned(scope, launchTemplate, unit.launchTemplate.LaunchTemplateName);
  for (const { LaunchTemplateData: data } of live.versions) {
    data.TagSpecifications = data.TagSpecifications.filter(({ ResourceType }) => ResourceType !== 'launch-template');
  }
  return live;
}

/** Makes what comes before a unit in the pipeline, and checks that the template's version reads back as planned. */
async function prepare(fields: object) {
  const { plan, scope } = await moto.planFor(fields, ['tag withdrawn']);
  const [unit] = plan.units;
  await converge(scope, nodeRole, plan.role);
  if (plan.instanceProfile) await converge(scope, instanceProfile, plan.instanceProfile);
  await converge(scope, launchTemplate, unit.launchTemplate);
  const template = await describeTemplate(scope, unit);
  const version = chooseVersion(template, unit).version ?? (await addVersion(scope, template, unit.launchTemplate));
  expect(chooseVersion(await describeTemplate(scope, unit), unit, version)).toMatchObject({ version, fields: [] });
  return { scope, unit, version, observe: () => observeUnit(scope, unit) };
}

test.each([
  ['plain', {}],
  ['spot', { instanceTypes: ['m6i.large', 'm5.large'], capacity: { spot: true, onDemand: { base: 1 } } }],
])('a %s Auto Scaling group is created, changed and removed', async (name, fields) => {
  const request = { name, type: 'self-managed', ...fields };
  const differences = async ({ scope, unit, version, observe }) =>
    compareAsg(scope, (await observe()).asg, unit, version).map(({ path }) => path);

  const first = await prepare({ ...request, tags: { team: 'a', withdrawn: 'soon' } });
  await createAsg(first.scope, first.unit, first.version, first.unit.size);
  expect(await differences(first)).toEqual([]);

  const later = await prepare({ ...request, tags: { team: 'b' }, autoScalingGroup: { scaleInProtection: true } });
  const { scope, unit, version, observe } = later;
  expect(await differences(later)).toEqual([
    'NewInstancesProtectedFromScaleIn',
    expect.stringMatching(/LaunchTemplate.*\.Version$/),
    'Tags.team',
    'Tags.withdrawn',
  ]);
  await updateAsg(scope, (await observe()).asg, unit, version);
  expect(await differences(later)).toEqual([]);

  // Only once: moto crashes on deleting a group that is gone.
  expect(await deleteAsg(scope, unit.name)).toBe(true);
  expect(await observe()).toBeUndefined();
});

// Apart from the rest: a resize makes moto forget a mixed instances policy, and it launches only from a first version.
test('an Auto Scaling group is resized', async () => {
  const { scope, unit, version, observe } = await prepare({ name: 'resized', type: 'self-managed' });
  await createAsg(scope, unit, version, unit.size);

  await resizeAsg(scope, unit.name, { min: 0, desired: 3, max: 5 });

  expect(await observe()).toMatchObject({ size: { min: 0, desired: 3, max: 5 }, instances: { length: 3 } });
});

// Moto neither tags node groups nor moves them to another version.
test('a managed group is created, configured anew and removed', async () => {
  const first = await prepare({
    labels: { kept: 'a', dropped: 'a' },
    taints: ['kept=a:NoSchedule', 'dropped:NoExecute'],
  });
  const differences = async ({ scope, unit, observe }) => {
    const live = await observe();
    return [...compareInPlace(scope, live, unit), ...diffVersions(live.nodegroup, unit, first.version)];
  };
  await createManagedGroup(first.scope, managedInput(first.unit, first.version, first.unit.size), 0);
  expect(await differences(first)).toEqual([]);

  const later = await prepare({ labels: { kept: 'b' }, taints: ['kept=b:NoSchedule'], update: { maxUnavailable: 2 } });
  const { scope, unit, observe } = later;
  const { nodegroup } = await observe();
  expect(await differences(later)).toHaveLength(6);
  await updateConfig(scope, nodegroup, diffConfig(nodegroup, unit).patch);
  expect(await differences(later)).toEqual([]);

  expect([await deleteManagedGroup(scope, nodegroup), await deleteManagedGroup(scope, nodegroup)]).toEqual([
    true,
    true,
  ]);
  expect(await observe()).toBeUndefined();
});
