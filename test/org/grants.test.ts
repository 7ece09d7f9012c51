import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { finished, groups, HUB, http, refusalOf, WORKERS } from './support/fixtures.ts';
import { TEAM, TEAM_ACCOUNT, teamGrant, teamGroup, yardWith } from './support/team.ts';

test("a session of the team's role runs a group in the team's account", async () => {
  const yard = await yardWith(teamGrant());

  const { status } = await yard.as(TEAM).applyGroup(teamGroup());
  await yard.settle();

  expect(await yard.as(TEAM).getGroup(status.id)).toMatchObject({ state: 'Ready', requestedBy: TEAM });
});

test.each([
  ['the same role in another account', 'arn:aws:sts::999988887777:assumed-role/research-ci/x'],
  ['a session that is named like the role', `arn:aws:sts::${TEAM_ACCOUNT}:assumed-role/intern/research-ci`],
  ['a user that is named like the role', `arn:aws:iam::${TEAM_ACCOUNT}:user/research-ci`],
])('%s does not hold its grant', async (_, arn) => {
  const yard = await yardWith(teamGrant());

  expect((await refusalOf(yard.as(arn).applyGroup(teamGroup()))).reason).toBe('denied');
  expect((await yard.as(arn).installation()).grants).toEqual([]);
});

test("a team can neither change, read nor plan another's group, nor learn that it exists", async () => {
  const yard = await yardWith(teamGrant());
  const attempts: [string, unknown?][] = [
    [`GET /groups/${WORKERS}`],
    [`GET /groups/${WORKERS}/timeline`],
    [`PUT /groups/${WORKERS}`, group({ tags: { a: 'b' } })],
    [`POST /groups/${WORKERS}/scale`, { desired: 3 }],
    [`POST /groups/${WORKERS}/upgrade`, {}],
    [`DELETE /groups/${WORKERS}`],
    ['POST /plans', { groups: [group()] }],
    ['POST /fleets', { action: 'apply', groups: [group()] }],
    ['POST /fleets', { action: 'upgrade', selector: { account: HUB } }],
    [`GET /groups?account=${HUB}`],
    ['GET /doctor?cluster=ml'],
  ];
  const headers = { 'X-Correlation-Id': 'same' };
  const tryAll = () => Promise.all(attempts.map(([line, body]) => http(yard, line, { body, headers, as: TEAM })));

  const before = await tryAll();
  await yard.apply(group());
  const after = await tryAll();

  expect(after).toEqual(before);
  expect(after.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 403, 200, 403, 404, 200, 403]);
  expect(after[6]?.json.plans).toMatchObject([{ changes: [], problems: [{ code: 'NotGranted' }] }]);
  expect(after[9]?.json).toEqual({ groups: [] });
  expect((await yard.status('workers')).generation).toBe(1);
});

test('neither a page, its cursor nor a fleet shows a group outside the grant', async () => {
  const yard = await yardWith(teamGrant({ groups: ['g-01', 'g-03'] }));
  const cluster = { name: 'ml', region: 'us-east-1', account: TEAM_ACCOUNT };
  const fleet = await finished(yard, yard.api.applyFleet(groups(5, { cluster })));

  const first = await yard.as(TEAM).listGroups({ limit: 1 });
  const second = await yard.as(TEAM).listGroups({ limit: 1, after: first.next });

  expect(JSON.stringify([first, second]).match(/g-\d\d/g)).toSatisfy(
    (seen: string[]) => `${[...new Set(seen)]}` === 'g-01,g-03',
  );
  expect((await refusalOf(yard.as(TEAM).getFleet(fleet.id))).reason).toBe('not-found');
});

test.each([
  ['NotGranted', {}, { region: 'eu-west-1' }],
  ['NotGranted', {}, { name: 'prod' }],
  ['NotGranted', { name: 'system' }, {}],
  ['SizeNotGranted', { size: { min: 0, max: 9 } }, {}],
  ['PriorityNotGranted', { type: 'self-managed', capacity: { pool: { tags: { a: 'b' }, priority: 11 } } }, {}],
  ['InstanceTypeNotGranted', { instanceTypes: ['p5.48xlarge'] }, {}],
  ['InstanceTypeNotGranted', { instanceTypes: [], instanceRequirements: { vcpus: 2 } }, {}],
])('%s for %j in %j', async (code, fields, cluster) => {
  const limits = { regions: ['us-*'], clusters: ['ml'], groups: ['work*'], maxNodes: 8, instanceTypes: ['m6i.*'] };
  const yard = await yardWith(teamGrant({ ...limits, powers: ['pool-priority', 'reservations'], maxPoolPriority: 10 }));

  const { problems } = await refusalOf(yard.as(TEAM).applyGroup(teamGroup(fields, cluster)));

  expect(problems).toMatchObject([{ code }]);
});

test('a power from one grant does not combine with the cap of another', async () => {
  const yard = await yardWith(
    teamGrant({ maxNodes: 2, powers: ['user-data'] }),
    teamGrant({ name: 'large', maxNodes: 100 }),
  );

  const refusal = await refusalOf(yard.as(TEAM).applyGroup(teamGroup({ userData: { before: ['true'] } })));

  expect(refusal.reason).toBe('denied');
});

test('a team scales a group that the platform made, without its powers and up to its own cap', async () => {
  const yard = await yardWith(teamGrant({ actions: ['scale'], maxNodes: 3 }));
  const { id } = await yard.apply(teamGroup({ userData: { before: ['true'] } }));

  expect((await yard.as(TEAM).scaleGroup(id, 3)).outcome).toBe('accepted');
  expect((await refusalOf(yard.as(TEAM).scaleGroup(id, 4))).problems).toMatchObject([{ code: 'SizeNotGranted' }]);
  expect((await refusalOf(yard.as(TEAM).deleteGroup(id))).reason).toBe('denied');
});

test('every action in one account does not reach the freeze switch or the rebalancer', async () => {
  const yard = await yardWith(teamGrant({ actions: ['*'] }));

  expect((await refusalOf(yard.as(TEAM).setFreeze({ frozen: true }))).reason).toBe('denied');
  expect((await refusalOf(yard.as(TEAM).startRebalance({ dryRun: true }))).reason).toBe('denied');
  expect(await yard.as(TEAM).getFreeze()).toEqual({ frozen: false });
});

test('a rollback brings back, and takes away, only what the grant would let its caller apply', async () => {
  const yard = await yardWith(teamGrant({ actions: ['apply', 'rollback'], maxNodes: 4 }));
  const team = yard.as(TEAM);
  const large = teamGroup({ size: { min: 1, desired: 2, max: 50 } });
  const { id } = await yard.apply(large);
  await yard.apply(teamGroup());

  expect((await refusalOf(team.rollBackGroup(id))).problems).toMatchObject([{ code: 'SizeNotGranted' }]);

  await yard.apply(large);
  expect((await refusalOf(team.rollBackGroup(id))).problems[0]?.code).toBe('StoredRequestNotGranted');
  expect(await yard.status('workers')).toMatchObject({ generation: 3 });
});

test('taking back an upgrade needs no more than the upgrade did', async () => {
  const yard = await yardWith(teamGrant({ actions: ['upgrade', 'rollback'], maxNodes: 1 }));
  const { id, image } = await yard.apply(teamGroup({ type: 'self-managed' }));
  yard.aws.addWorld({ publishImages: true });
  expect((await yard.follow(yard.as(TEAM).upgradeGroup(id))).image).not.toEqual(image);

  expect(await yard.follow(yard.as(TEAM).rollBackGroup(id))).toMatchObject({ state: 'Ready', image });
});
