// Grants that cover a new account without a deployment.
import { describe, expect, test } from 'vitest';
import { unitId } from '../../sandbox/aws/organizations.ts';
import { parseOperatorConfig } from '../../shared/spec/operator-config/parse.ts';
import { createYard } from '../support/yard.ts';
import { ADMIN_GRANT, HUB, refusalOf } from './support/fixtures.ts';
import { TEAM, TEAM_ACCOUNT, teamGrant, teamGroup, yardWith } from './support/team.ts';

const OTHER = '777788889999';
const ANY_ACCOUNTS_TEAM = { principals: ['arn:aws:iam::*:role/research-*'], accounts: ['self'] };
const inAccount = (account: string, name = 'workers') => teamGroup({ name }, { account });
const vended = (detail: object) => ({ account: HUB, source: 'aft', 'detail-type': 'Account Vended', detail });

describe("a grant for the caller's own account", () => {
  test('lets the role of any account work there, and see nothing of another', async () => {
    const yard = await yardWith(teamGrant(ANY_ACCOUNTS_TEAM));
    const [team, other] = [yard.as(TEAM), yard.as(TEAM.replace(TEAM_ACCOUNT, OTHER))];

    await team.applyGroup(inAccount(TEAM_ACCOUNT));
    await other.applyGroup(inAccount(OTHER));

    expect((await refusalOf(team.applyGroup(inAccount(OTHER)))).reason).toBe('denied');
    expect(JSON.stringify(await team.listGroups({}))).not.toContain(OTHER);
    expect(JSON.stringify(await other.listGroups({}))).toContain(OTHER);
  });

  test("is not held by a user whose path imitates a role's ARN", async () => {
    const yard = await yardWith(teamGrant(ANY_ACCOUNTS_TEAM));

    expect((await yard.as(`arn:aws:iam::${OTHER}:user/x:role/research-ci`).installation()).grants).toEqual([]);
  });

  test('covers the events of any account, for that account alone', async () => {
    const yard = await yardWith({ name: 'any', eventSenders: ['*'], actions: ['apply'], accounts: ['self'] });
    const request = (account: string) => ({
      account: OTHER,
      source: 'portal',
      'detail-type': 'NodeGroup Requested',
      detail: { request: inAccount(account) },
    });

    await yard.emit(request(OTHER));
    await yard.emit(request(TEAM_ACCOUNT));
    await yard.settle();

    expect(yard.events.map((event) => event['detail-type']).sort()).toEqual(['Event Refused', 'NodeGroup Ready']);
    expect((await yard.status('workers')).id).toContain(OTHER);
  });
});

describe('a grant for an organizational unit', () => {
  const inUnit = { accounts: ['*'], organizationalUnits: [unitId('Research')] };
  const member = (Id: string, Unit: string) => ({ Id, Name: Id, Unit });
  const organization = (...grants: object[]) =>
    createYard({
      config: { managementAccount: HUB, grants: [ADMIN_GRANT, ...grants] },
      world: { Accounts: [member(TEAM_ACCOUNT, 'Research/Vision'), member(OTHER, 'Sales')] },
    });

  test('covers the accounts below it, in a fleet too, and one that is moved there later', async () => {
    const yard = await organization(teamGrant(inUnit));
    const team = yard.as(TEAM);

    const { id } = await team.applyFleet([inAccount(TEAM_ACCOUNT, 'one'), inAccount(TEAM_ACCOUNT, 'two')]);
    await yard.settle();
    expect((await team.getFleet(id)).state).toBe('Succeeded');
    expect((await refusalOf(team.applyGroup(inAccount(OTHER)))).reason).toBe('denied');

    yard.aws.addWorld({ Accounts: [member(OTHER, 'Research'), member(TEAM_ACCOUNT, 'Sales')] });
    await yard.advance(301);

    expect((await team.applyGroup(inAccount(OTHER))).outcome).toBe('accepted');
    expect((await refusalOf(team.applyGroup(inAccount(TEAM_ACCOUNT)))).reason).toBe('denied');
  });

  test("with self, covers a caller's own account only while that is in the unit", async () => {
    const yard = await organization(teamGrant({ ...inUnit, ...ANY_ACCOUNTS_TEAM }));

    expect((await yard.as(TEAM).installation()).grants).toEqual(['team']);
    expect((await yard.as(TEAM.replace(TEAM_ACCOUNT, OTHER)).installation()).grants).toEqual([]);
  });

  test('covers the vending of an account that is seconds old', async () => {
    const yard = await organization({ name: 'factory', eventSenders: [HUB], actions: ['vend'], ...inUnit });
    const accountId = '555555555555';
    await yard.emit(vended({ accountId: OTHER, accountName: 'sales' }));
    await yard.settle();
    yard.aws.addWorld({ Accounts: [member(accountId, 'Research')] });

    await yard.emit(vended({ accountId, accountName: 'lab' }));
    await yard.settle();

    expect(await yard.status('system')).toMatchObject({ id: expect.stringContaining(accountId), state: 'Ready' });
  });

  test('allows nothing while Organizations does not answer, and holds up nobody else', async () => {
    const yard = await organization(teamGrant(inUnit));
    yard.aws.addWorld({ faults: [{ operation: 'organizations:List*', error: 'TooManyRequestsException' }] });

    await expect(yard.as(TEAM).applyGroup(inAccount(TEAM_ACCOUNT))).rejects.toMatchObject({ name: 'Transient' });
    expect((await yard.api.setFreeze({ frozen: true })).frozen).toBe(true);
  });
});

test.each([
  ['names it', { blueprint: 'research' }],
  ['picks it by its unit', { organizationalUnit: { name: 'Research' } }],
])('a blueprint outside the grant is refused, when the event %s', async (_, more) => {
  const yard = await yardWith({
    name: 'aft',
    eventSenders: [HUB],
    actions: ['vend'],
    accounts: ['*'],
    blueprints: ['gen*'],
  });

  await yard.emit(vended({ accountId: OTHER, accountName: 'lab', ...more }));
  await yard.settle();
  expect(yard.events).toMatchObject([{ detail: { problems: [{ code: 'BlueprintNotGranted' }] } }]);

  await yard.emit(vended({ accountId: OTHER, accountName: 'lab', blueprint: 'general' }));
  await yard.settle();
  expect((await yard.status('system')).state).toBe('Ready');
});

test.each([
  [{ ...ANY_ACCOUNTS_TEAM, accounts: ['self', OTHER] }, 'grants[0].principals'],
  [{ eventSenders: ['*'] }, 'grants[0].eventSenders'],
  [{ organizationalUnits: ['Research'] }, 'grants[0].organizationalUnits[0]'],
  [{ organizationalUnits: [unitId('Research')] }, 'managementAccount'],
  [{ organizationalUnits: [unitId('Research')], accounts: ['*'], actions: ['freeze'] }, 'grants[0].actions'],
])('a grant with %j fails the deployment', async (more, path) => {
  const parse = async () => parseOperatorConfig({ grants: [teamGrant(more)] });

  expect((await refusalOf(parse())).problems).toMatchObject([{ path }]);
});
