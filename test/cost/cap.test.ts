import { CreateLaunchTemplateVersionCommand, EC2Client } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { CLUSTER, estate, QUICK } from '../adoption/estate.ts';
import { ADMIN_GRANT, finished, HUB, refusalOf, sample } from '../org/support/fixtures.ts';
import { TEAM, TEAM_ACCOUNT, teamGrant, teamGroup } from '../org/support/team.ts';
import { createYard, group } from '../support/yard.ts';
import { PRICES } from './prices.ts';

const ACTIONS = ['apply', 'scale', 'upgrade', 'delete', 'rollback'];

/** A node of m6i.large costs 1.80 with its volume, so the cap of 18 is ten of them. */
async function capped(grant: object = {}, more: object = {}, ...others: object[]) {
  const grants = [ADMIN_GRANT, teamGrant({ actions: ACTIONS, maxHourlyCost: 18, ...grant }), ...others];
  const yard = await createYard({ world: PRICES, config: { grants, ...more } });
  return { yard, team: yard.as(TEAM) };
}

const sized = (name: string, max: number, more: object = {}) =>
  teamGroup({ name, size: { min: 0, desired: 1, max }, ...more });

const codeOf = (call: Promise<{ outcome: string }>) =>
  call.then(
    ({ outcome }) => outcome,
    (error) => error.problems?.[0]?.code ?? error,
  );

test('the cap holds for the sum of the groups that the grant covers, whoever made them, and a plan says so', async () => {
  const { yard, team } = await capped();
  await yard.apply(group({ size: { min: 0, max: 100 } }));
  await yard.apply(sized('old', 4));
  await yard.follow(team.applyGroup(sized('first', 3)));

  const refusal = await refusalOf(team.applyGroup(sized('second', 4)));

  expect(refusal).toMatchObject({ reason: 'denied', problems: [{ code: 'CostNotGranted', path: 'size.max' }] });
  expect(refusal.problems[0]?.message).toMatch(/allows \$18.00 an hour.*take \$7.20, and the others take \$12.60/);
  expect((await team.plan([sized('second', 4)]))[0]?.problems).toEqual(refusal.problems);
  expect((await team.allGroups()).map(({ name }) => name)).toEqual(['first', 'old']);
  expect(await codeOf(team.applyGroup(sized('second', 3)))).toBe('accepted');
});

test.each([
  ['a higher maximum', sized('workers', 11)],
  ['a dearer type', sized('workers', 6, { instanceTypes: ['m6i.xlarge'] })],
  ['a dearer second type', sized('workers', 6, { instanceTypes: ['m6i.large', 'm6i.xlarge'] })],
  [
    'a dearer fallback',
    sized('workers', 6, { zones: ['use1-az1'], capacity: { fallback: { instanceTypes: ['m6i.xlarge'] } } }),
  ],
  ['a larger volume', sized('workers', 6, { volumes: { root: { size: 500 } } })],
  ['Spot, which may come to cost as much', sized('workers', 11, { capacity: { spot: true } })],
  [
    'requirements',
    sized('workers', 6, { instanceTypes: undefined, instanceRequirements: { vcpus: 8, allow: ['m6i.*'] } }),
  ],
])('%s meets the cap', async (_, grown) => {
  const { team } = await capped();
  await team.applyGroup(sized('workers', 6));

  expect(await codeOf(team.applyGroup(grown, { consent: true }))).toBe('CostNotGranted');
});

test('of requests at once, only those pass that fit together, also when they come by different ways', async () => {
  const { yard, team } = await capped({ eventSenders: [TEAM_ACCOUNT] });
  const event = (name: string) => ({
    ...sample('node-group-requested'),
    id: name,
    account: TEAM_ACCOUNT,
    detail: { request: sized(name, 4) },
  });
  // The index shows none of them, as it may not for a moment.
  yard.aws.intercept(async (call, proceed) =>
    call.input.IndexName === 'byList' && !settled ? { Items: [] } : proceed(),
  );
  let settled = false;

  await Promise.all([
    ...['a', 'b', 'c'].map((name) => codeOf(team.applyGroup(sized(name, 4)))),
    ...['d', 'e'].map((name) => yard.emit(event(name))),
    team.applyFleet([sized('f', 4), sized('g', 4)]),
  ]);
  await yard.settle();
  settled = true;

  expect(await team.allGroups()).toHaveLength(2);
});

test("a fleet's members and events meet the cap", async () => {
  const { yard, team } = await capped({ eventSenders: [TEAM_ACCOUNT] });

  const fleet = await finished(yard, team.applyFleet(Array.from({ length: 12 }, (_, index) => sized(`g${index}`, 1))));
  await yard.emit({
    ...sample('node-group-requested'),
    id: 'late',
    account: TEAM_ACCOUNT,
    detail: { request: sized('late', 1) },
  });
  await yard.settle();

  expect(await team.allGroups()).toHaveLength(10);
  expect(JSON.stringify(fleet).match(/CostNotGranted/g)).toHaveLength(2);
  expect(await yard.api.getEvent('late')).toMatchObject({ outcome: 'refused', problems: [{ code: 'CostNotGranted' }] });
});

test('an event that is the first to need a price looks it up', async () => {
  const { yard } = await capped({ eventSenders: [TEAM_ACCOUNT] });

  await yard.emit({
    ...sample('node-group-requested'),
    account: TEAM_ACCOUNT,
    detail: { request: sized('first', 10) },
  });
  await yard.settle();

  expect((await yard.status('first')).state).toBe('Ready');
});

test("a vended account's groups meet the cap of the sender's grant", async () => {
  const groups = ['a', 'b', 'c'].map((name) => ({ name }));
  const defaults = {
    cluster: { name: 'ml', region: 'us-east-1' },
    instanceTypes: ['m6i.large'],
    size: { min: 1, max: 4 },
  };
  const vending = { name: 'vending', eventSenders: [HUB], actions: ['vend'], accounts: ['*'], maxHourlyCost: 18 };
  const { yard } = await capped({}, { blueprints: [{ name: 'three', defaults, groups }] }, vending, {
    ...vending,
    name: 'other',
    blueprints: ['other'],
    maxHourlyCost: undefined,
  });

  await yard.emit({
    ...sample('account-vended'),
    account: HUB,
    detail: { accountId: TEAM_ACCOUNT, blueprint: 'three' },
  });
  await yard.settle();

  expect((await yard.api.allGroups()).map(({ state }) => state)).toEqual(['Ready', 'Ready']);
  expect(JSON.stringify(await yard.api.getFleet(`vend-${TEAM_ACCOUNT}`))).toContain('CostNotGranted');
});

test('room is free only once the cheaper request has been carried out, and a rollback needs it again', async () => {
  const { yard, team } = await capped();
  const { id } = await yard.follow(team.applyGroup(sized('first', 10)));

  await team.applyGroup(sized('first', 2));
  expect(await codeOf(team.applyGroup(sized('second', 8)))).toBe('CostNotGranted');
  await yard.settle();
  expect((await yard.follow(team.applyGroup(sized('second', 8)))).state).toBe('Ready');

  expect(await codeOf(team.rollBackGroup(id, { dryRun: true }))).toBe('CostNotGranted');
  expect(await codeOf(team.rollBackGroup(id))).toBe('CostNotGranted');
  await yard.follow(team.deleteGroup(yard.idOf('second')));
  expect(await codeOf(team.rollBackGroup(id))).toBe('accepted');
});

test('a team above its cap can still scale within its bounds, change what costs nothing, shrink and delete, even without prices', async () => {
  const { yard, team } = await capped();
  const { id } = await yard.apply(sized('large', 20));
  yard.aws.addWorld({ faults: [{ operation: 'pricing:*', error: 'AccessDeniedException' }] });

  expect(await codeOf(team.scaleGroup(id, 21))).toBe('SizeOutOfBounds');
  for (const change of [
    () => team.scaleGroup(id, 2),
    () => team.applyGroup(sized('large', 20, { labels: { a: 'b' } })),
    () => team.applyGroup(sized('large', 15)),
  ])
    expect((await yard.follow(change())).state).toBe('Ready');
  expect(await codeOf(team.applyGroup(sized('large', 16)))).toBe('CostUnknown');
  expect((await yard.follow(team.deleteGroup(id))).state).toBe('Deleted');
});

test("an unknown price does not pass the cap, be it the group's own or another's", async () => {
  const { yard, team } = await capped();
  const unlisted = sized('unlisted', 1, { instanceTypes: ['c6i.large'] });

  expect((await refusalOf(team.applyGroup(unlisted))).problems).toMatchObject([
    { code: 'CostUnknown', message: expect.stringContaining('c6i.large') },
  ]);
  await yard.apply(unlisted);
  expect((await refusalOf(team.applyGroup(sized('small', 1)))).problems).toMatchObject([
    { code: 'CostUnknown', message: expect.stringContaining('ml/unlisted') },
  ]);
});

test('a grant without a cap lifts that of another only for a request that it covers whole', async () => {
  const { team } = await capped({}, {}, teamGrant({ name: 'small-ones', instanceTypes: ['m6i.large'] }));

  expect(await codeOf(team.applyGroup(sized('dear', 10, { instanceTypes: ['m6i.xlarge'] })))).toBe('CostNotGranted');
  expect(await codeOf(team.applyGroup(sized('many', 50)))).toBe('accepted');
});

test('a request that fails after it has taken room gives it back', async () => {
  const { yard, team } = await capped();
  yard.aws.intercept((call, proceed) => {
    if (
      call.operation === 'PutItem' &&
      JSON.stringify(call.input.Item).includes('"S":"group#') &&
      JSON.stringify(call.input).includes('ml/lost')
    )
      throw new Error('The connection broke.');
    return proceed();
  });
  await expect(team.applyGroup(sized('lost', 10))).rejects.toThrow();

  expect(await codeOf(team.applyGroup(sized('next', 10)))).toBe('accepted');
});

test('nodes that a rollback leaves above the maximum still count', async () => {
  const { yard, team } = await capped();
  const { id } = await yard.follow(team.applyGroup(sized('first', 2, { type: 'self-managed' })));
  await yard.follow(team.applyGroup(sized('first', 10, { type: 'self-managed' })));
  await yard.follow(team.scaleGroup(id, 10));

  expect((await yard.follow(team.rollBackGroup(id))).nodes.ready).toBe(10);

  expect(await codeOf(team.applyGroup(sized('second', 8)))).toBe('CostNotGranted');
});

test('a request cannot lean on room that its group has given up while it was being planned', async () => {
  const { yard, team } = await capped();
  const first = (max: number, more = {}) => sized('first', max, { type: 'self-managed', ...more });
  await yard.follow(team.applyGroup(first(10)));
  await yard.advance(120);
  let isHeld = false;
  yard.aws.intercept(async (call, proceed) => {
    if (!isHeld && call.operation === 'PutItem' && JSON.stringify(call.input).includes('slow-tag')) {
      isHeld = true;
      await new Promise((resolve) => setTimeout(resolve, 25_000));
    }
    return proceed();
  });
  const slow = codeOf(team.applyGroup(first(10, { tags: { a: 'slow-tag' } })));
  await yard.advance(1);

  await yard.follow(team.applyGroup(first(2)));
  expect(await codeOf(team.applyGroup(sized('second', 8)))).toBe('accepted');

  expect(await slow).toBe('CostNotGranted');
});

test('requests at once for one group are all judged, and none is lost to the others', async () => {
  const { team } = await capped();

  const codes = await Promise.all([3, 4, 5, 11].map((max) => codeOf(team.applyGroup(sized('first', max)))));

  expect(codes).toEqual(['accepted', 'accepted', 'accepted', 'CostNotGranted']);
});

test('dear nodes of a change that was taken back half way count until they have gone', async () => {
  const { yard, team } = await capped();
  const cheap = sized('first', 2, { type: 'self-managed', size: { min: 2, max: 2 } });
  await yard.follow(team.applyGroup(cheap));
  await team.applyGroup({ ...cheap, volumes: { root: { size: 800 } } });
  await yard.advance(100);

  await team.applyGroup(cheap);
  await yard.advance(40);

  expect((await yard.live('first')).cost?.hourly).toBeGreaterThan(9);
  expect(await codeOf(team.applyGroup(sized('second', 8)))).toBe('CostNotGranted');
  await yard.settle();
  expect(await codeOf(team.applyGroup(sized('second', 8)))).toBe('accepted');
});

test('an automatic upgrade to an image that needs a larger volume meets the cap', async () => {
  const { yard, team } = await capped();
  const { image } = await yard.follow(team.applyGroup(sized('first', 10, { image: { autoUpgrade: { after: 0 } } })));
  yard.aws.intercept(async (call, proceed) => {
    const output = await proceed();
    if (call.operation !== 'DescribeImages') return output;
    const { Images } = structuredClone(output);
    for (const one of Images) if (one.ImageId !== image?.id) one.BlockDeviceMappings[0].Ebs.VolumeSize = 500;
    return { Images };
  });
  yard.aws.addWorld({ publishImages: true });

  await yard.advance(2 * 3600);

  expect(await yard.status('first')).toMatchObject({
    generation: 1,
    problems: [{ code: 'UpgradeBlocked', message: expect.stringContaining('allows $18.00 an hour') }],
  });
});

test('adopted groups meet the cap together, with the types that they run and no longer launch', async () => {
  const role = `arn:aws:iam::${HUB}:role/adopter`;
  const grant = {
    name: 'a',
    principals: [role],
    accounts: ['*'],
    actions: ['adopt'],
    powers: ['*'],
    maxHourlyCost: 12,
  };
  const yard = await createYard({ world: [QUICK, PRICES], config: { grants: [ADMIN_GRANT, grant] } });
  const { plainAsg } = await estate(yard);
  const size = { MinSize: 0, DesiredCapacity: 1, MaxSize: 4 };
  for (const name of ['api', 'batch', 'cache']) await plainAsg(name, {}, size);
  const dear = await plainAsg('dear', { InstanceType: 'm6i.2xlarge' }, { ...size, MaxSize: 5 });
  await yard.advance(60);
  const version = { LaunchTemplateId: dear, SourceVersion: '1', LaunchTemplateData: { InstanceType: 'm6i.large' } };
  await yard.client(EC2Client).send(new CreateLaunchTemplateVersionCommand(version));
  const adopt = async (more = {}) =>
    (await yard.as(role).adoptGroups({ cluster: CLUSTER, ...more })).map(({ outcome, problems }) =>
      outcome === 'refused' ? problems[0]?.code : outcome,
    );

  expect(await adopt({ dryRun: true })).toEqual(['adoptable', 'adoptable', 'adoptable', 'CostNotGranted']);
  // Three would take the whole cap without the disks, which only their image states.
  expect((await adopt()).sort()).toEqual(['CostNotGranted', 'CostNotGranted', 'accepted', 'accepted']);
});

test("a fleet's round and a plan read the team's groups once, however many of theirs grow", async () => {
  const { yard, team } = await capped({ maxHourlyCost: 1000 });
  const requests = Array.from({ length: 10 }, (_, index) => sized(`g${index}`, 1));
  let listings = 0;
  yard.aws.intercept((call, proceed) => {
    const { IndexName, ExpressionAttributeValues: values } = call.input;
    if (IndexName === 'byList' && values[':prefix']?.S === TEAM_ACCOUNT && values[':key'].S === 'group') listings++;
    return proceed();
  });

  await team.plan(requests);
  expect(listings).toBe(1);
  await finished(yard, team.applyFleet(requests));

  expect(listings).toBe(2);
});
