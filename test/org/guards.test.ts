import { randomBytes } from 'node:crypto';
import { AutoScalingClient, CreateAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { CreateLaunchTemplateCommand, DeleteNetworkInterfaceCommand, EC2Client } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { ownershipTags } from '../../shared/spec/ownership.ts';
import { tagList } from '../../shared/spec/tags.ts';
import { createYard, group } from '../support/yard.ts';
import { HUB, refusalOf, sample } from './support/fixtures.ts';
import { TEAM, TEAM_ACCOUNT, teamGrant, teamGroup, yardWith } from './support/team.ts';

const consent = { consent: true };

test('only a caller who could have made the stored request may replace it, until the group is deleted', async () => {
  const yard = await yardWith(teamGrant());
  await yard.apply(teamGroup({ userData: { before: ['echo one'] } }));

  const { reason, problems } = await refusalOf(yard.as(TEAM).applyGroup(teamGroup(), consent));
  expect([reason, problems.map(({ code }) => code)]).toEqual([
    'denied',
    ['StoredRequestNotGranted', 'PowerNotGranted'],
  ]);

  await yard.delete('workers');
  expect((await yard.as(TEAM).applyGroup(teamGroup())).outcome).toBe('accepted');
});

test('a protected group can shrink, and cannot be emptied until its protection is off', async () => {
  const yard = await createYard();
  const sized = (desired: number, max = 4, deletionProtection = true) =>
    group({ type: 'self-managed', size: { min: 0, desired, max }, deletionProtection });
  await yard.apply(sized(2));

  const attempts = [
    () => yard.scale('workers', 0),
    () => yard.apply(sized(0), consent),
    () => yard.apply(sized(0, 4, false), consent),
  ];
  for (const attempt of attempts)
    expect((await refusalOf(attempt())).problems).toMatchObject([{ code: 'DeletionProtected' }]);
  expect((await yard.scale('workers', 1)).nodes).toEqual({ ready: 1, desired: 1 });

  await yard.apply(sized(2, 4, false));
  expect((await yard.scale('workers', 0)).nodes).toEqual({ ready: 0, desired: 0 });
});

test("NameTaken does not name another team's group", async () => {
  const yard = await yardWith(teamGrant({ groups: ['workers'] }));
  const request = teamGroup({ type: 'self-managed' });
  const { changes } = await yard.plan(request);
  const Tags = tagList(ownershipTags({ installation: 'sandbox', groupId: `${TEAM_ACCOUNT}/us-east-1/ml/secret` }));
  const { AutoScalingGroupName, VPCZoneIdentifier } = changes.find(({ kind }) => kind === 'auto-scaling-group').input;
  const place = { account: TEAM_ACCOUNT };
  const LaunchTemplate = { LaunchTemplateName: 'theirs' };
  const { ImageId } = changes.find(({ kind }) => kind === 'launch-template').input.LaunchTemplateData;
  const template = { ...LaunchTemplate, LaunchTemplateData: { ImageId, InstanceType: 'm6i.large' } };
  await yard.client(EC2Client, place).send(new CreateLaunchTemplateCommand(template));
  const asg = { AutoScalingGroupName, VPCZoneIdentifier, MinSize: 0, MaxSize: 1, LaunchTemplate, Tags };
  await yard.client(AutoScalingClient, place).send(new CreateAutoScalingGroupCommand(asg));

  const { problems } = await refusalOf(yard.as(TEAM).applyGroup(request));

  expect(problems).toMatchObject([{ code: 'NameTaken', message: expect.stringContaining('another group') }]);
  expect(JSON.stringify(problems)).not.toContain('secret');
});

describe('a large request', () => {
  const annotated = (key: string, value: string) => group({ annotations: { [`example.com/${key}`]: value } });
  const noise = (kilobytes: number) => randomBytes(kilobytes * 1024).toString('base64');

  test.each([
    ['of 210 KB', () => 'x'.repeat(210 * 1024)],
    ['that does not compress', () => noise(60)],
  ])('%s is refused at intake', async (_, value) => {
    const yard = await createYard();

    expect((await refusalOf(yard.submit(annotated('one', value())))).reason).toBe('too-large');
    expect(await yard.api.allGroups()).toEqual([]);
  });

  test('just within the limits works while three plans are stored', async () => {
    const yard = await createYard();
    const largest = (key: string) => annotated(key, noise(34) + 'x'.repeat(53 * 1024));
    await yard.apply(largest('one'));
    await yard.submit({ ...largest('two'), userData: { before: ['echo two'] } });
    await yard.advance(20);

    expect(await yard.apply(largest('three'))).toMatchObject({ state: 'Ready', generation: 3 });
  });
});

test('reservation events start one rebalancing run, and none if their account is not served', async () => {
  const yard = await createYard();
  const runs = () => yard.executions.filter(({ stateMachine }) => stateMachine === 'rebalance');
  const emitFive = async (account: string) => {
    const event = { ...sample('capacity-block-delivered'), 'detail-type': 'EC2 Capacity Reservation Active' };
    for (const index of [1, 2, 3, 4, 5]) await yard.emit({ ...event, account, id: `${account}-${index}` });
    await yard.settle();
  };

  await emitFive(TEAM_ACCOUNT);
  expect(runs()).toEqual([]);

  await yard.apply(teamGroup());
  await emitFive(TEAM_ACCOUNT);
  await emitFive(HUB);
  expect(runs().map(({ status }) => status)).toEqual(['SUCCEEDED', 'SUCCEEDED']);
});

test("an interface that the VPC CNI leaked is waited out until the CNI's hourly clean-up", async () => {
  const yard = await createYard();
  await yard.apply(group({ type: 'self-managed', instanceTypes: ['c6in.32xlarge'], efa: true }));
  const { GroupId } = Object.values(yard.aws.contextOf().region.securityGroups).find(({ Tags = [] }) =>
    Tags.some(({ Key }) => Key === 'nodeyard:group'),
  );
  const NetworkInterfaceId = 'eni-0123456789abcdef0';
  const leaked = { NetworkInterfaceId, Description: 'aws-K8S-i-0123456789abcdef0', Groups: [{ GroupId }] };
  yard.aws.addWorld({ NetworkInterfaces: [leaked] });

  await yard.api.deleteGroup(yard.idOf('workers'));
  await yard.advance(70 * 60);
  expect(await yard.status('workers')).toMatchObject({ waitingFor: expect.stringContaining(NetworkInterfaceId) });
  await yard.client(EC2Client).send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId }));
  await yard.settle();

  expect([(await yard.status('workers')).state, yard.aws.leftovers()]).toEqual(['Deleted', []]);
});
