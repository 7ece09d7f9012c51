import { expect, test } from 'vitest';
import { cr, gpuGroup, holding, OWN_ACCOUNT, pooled, rebalance, reservation } from '../capacity/reserved.ts';
import { openTerminal, request } from '../cli/terminal.ts';
import { ADMIN_GRANT, published, refusalOf } from '../org/support/fixtures.ts';
import { TEAM, TEAM_ACCOUNT, teamGrant, teamGroup } from '../org/support/team.ts';
import { createYard, group } from '../support/yard.ts';
import { about, DISK, PRICES, priceList } from './prices.ts';

const NARROW = `arn:aws:iam::${OWN_ACCOUNT}:role/web`;
const team = (name: string) => ({ tags: { team: name } });

test('the figures of a mixed estate are those of the stated prices, and each slot counts once', async () => {
  const shared = reservation(1, 6, { Tags: [{ Key: 'team', Value: 'ml' }] });
  const block = reservation(2, 3, { ReservationType: 'capacity-block', EndDate: 'now+2d', Tags: [] });
  const billedToTeam = reservation(3, 2, {
    AvailabilityZone: 'us-east-1c',
    UnusedReservationBillingOwnerId: TEAM_ACCOUNT,
    Tags: [],
  });
  const yard = await createYard({
    world: [
      PRICES,
      priceList('eu-west-1', { InstanceType: 'm6i.large', OnDemand: 1.5 }),
      {
        ...holding(shared, block, billedToTeam),
        reservationShares: { [cr(1)]: [TEAM_ACCOUNT], [cr(3)]: [TEAM_ACCOUNT] },
      },
    ],
    config: {
      grants: [
        ADMIN_GRANT,
        teamGrant(),
        { name: 'web', principals: [NARROW], actions: ['read'], accounts: ['*'], groups: ['web*'] },
      ],
    },
  });
  const weighted = {
    instanceTypes: ['m6i.2xlarge'],
    size: { min: 0, desired: 8, max: 8 },
    capacity: { weights: { 'm6i.2xlarge': 4 } },
  };
  for (const one of [
    group({ name: 'web', ...team('web') }),
    group({ name: 'web-eu', cluster: { name: 'ml', region: 'eu-west-1' }, ...team('web') }),
    group({ name: 'spot', capacity: { spot: true } }),
    group({ name: 'weighted', type: 'self-managed', ...weighted }),
    gpuGroup(2, { reservation: cr(1) }, { name: 'reserved', ...team('ml') }),
    gpuGroup(2, { reservation: cr(2) }, { name: 'block', ...team('ml') }),
    gpuGroup(4, { preference: 'none' }, { name: 'twice', zones: ['us-east-1a'], ...team('ml') }),
    teamGroup({ ...gpuGroup(1, { reservation: cr(1) }), name: 'guest', cluster: teamGroup().cluster }),
  ])
    await yard.submit(one);
  await yard.settle();
  const hourly = {
    web: 2 * (1 + DISK),
    'web-eu': 2 * (1.5 + DISK),
    spot: 2 * (0.25 + DISK),
    weighted: 2 * (3 + DISK),
    reserved: 2 * DISK,
    block: 2 * DISK,
    twice: 4 * (10 + DISK),
    guest: DISK,
  };
  const running = Object.values(hourly).reduce((sum, one) => sum + one);
  const totalsBy = async (by: string) =>
    Object.fromEntries((await yard.api.cost({ by })).rows.map(({ key, totalHourly }) => [key, totalHourly]));

  const report = await yard.api.cost();

  expect(Object.fromEntries(report.groups.map(({ name, cost }) => [name, cost?.hourly]))).toEqual(
    Object.fromEntries(Object.entries(hourly).map(([name, amount]) => [name, about(amount)])),
  );
  // The eight slots that have a price are three in use and five idle.
  const total = running + 8 * 10;
  expect(report.totals).toEqual({
    groups: 8,
    nodes: 17,
    prepaidNodes: 2,
    idleSlots: 6,
    hourly: about(running),
    reservedHourly: 30,
    idleCostHourly: 50,
    totalHourly: about(total),
    paidTwiceCostHourly: 30,
    complete: true,
  });
  expect(report.reservations).toMatchObject([
    { id: cr(1), account: OWN_ACCOUNT, idle: 3, idleCostHourly: 30 },
    { id: cr(2), kind: 'capacity-block', idle: 1, idleCostHourly: null },
    { id: cr(3), account: TEAM_ACCOUNT, idle: 2, idleCostHourly: 20 },
  ]);
  expect(report.paidTwice).toEqual([{ group: yard.idOf('twice'), nodes: 3, reservations: [cr(1)], costHourly: 30 }]);

  const ofTeam = hourly.guest + 10 + 20;
  expect(await totalsBy('account')).toEqual({ [OWN_ACCOUNT]: about(total - ofTeam), [TEAM_ACCOUNT]: about(ofTeam) });
  expect(await totalsBy('cluster')).toEqual({
    [`${OWN_ACCOUNT}/us-east-1/ml`]: about(running - hourly['web-eu'] - hourly.guest + 20),
    [`${OWN_ACCOUNT}/eu-west-1/ml`]: about(hourly['web-eu']),
    [`${TEAM_ACCOUNT}/us-east-1/ml`]: about(hourly.guest + 10),
    null: 50,
  });
  expect(await totalsBy('tag:team')).toEqual({
    web: about(hourly.web + hourly['web-eu']),
    ml: about(hourly.reserved + hourly.block + hourly.twice + 20 + 30),
    null: about(hourly.spot + hourly.weighted + ofTeam),
  });
  expect(await totalsBy('tag:constructor')).toEqual({ null: about(total) });

  const parts = [await yard.api.cost({ account: OWN_ACCOUNT }), await yard.api.cost({ account: TEAM_ACCOUNT })];
  expect(parts.map(({ totals }) => totals)).toMatchObject([
    { totalHourly: about(total - ofTeam), paidTwiceCostHourly: 30, complete: true },
    { totalHourly: about(ofTeam), paidTwiceCostHourly: 0, complete: true },
  ]);

  expect(await yard.as(TEAM).cost()).toMatchObject({
    totals: { totalHourly: about(ofTeam) },
    groups: [{ name: 'guest' }],
    reservations: [{ id: cr(3) }],
    paidTwice: [],
  });
  const ofWeb = { totals: { totalHourly: about(hourly.web + hourly['web-eu']) }, reservations: [] };
  expect(await yard.as(NARROW).cost()).toMatchObject(ofWeb);
  expect(await yard.api.cost({ name: 'web*' })).toMatchObject(ofWeb);
  expect((await refusalOf(yard.as(`arn:aws:iam::${OWN_ACCOUNT}:role/stranger`).cost())).reason).toBe('denied');

  yard.aws.addWorld({ region: 'eu-west-1', faults: [{ operation: 'ec2:Describe*', error: 'UnauthorizedOperation' }] });
  const partial = await yard.api.cost();
  expect(partial.totals).toMatchObject({ totalHourly: about(total - hourly['web-eu']), complete: false });
  expect(partial.rows.find(({ key }) => key?.endsWith('web-eu'))?.totalHourly).toBeNull();
  expect(partial.unreachable).toMatchObject([{ region: 'eu-west-1' }]);
});

test('the rebalancer gives idle and recovered dollars in its report, its event and its metrics', async () => {
  const yard = await createYard({ world: PRICES });
  await yard.apply(pooled('serving', 2));
  yard.aws.addWorld(holding(reservation(1, 5), reservation(2, 1, { InstanceType: 'p5.48xlarge' })));
  const metric = (name: string) => yard.metrics.filter((point) => point.name === name).map(({ value }) => value);

  const planned = await rebalance(yard, { dryRun: true });
  expect(planned.totals).toMatchObject({ idleCostHourly: 50, recoveredCostHourly: 20, paidTwiceCostHourly: 20 });

  const first = await rebalance(yard);
  expect(first.totals).toMatchObject({ idleCostHourly: 30, recoveredCostHourly: 20, paidTwiceCostHourly: 0 });
  expect(first.reservations.map(({ idleCostHourly }) => idleCostHourly)).toEqual([30, null]);
  expect(first.unpriced).toEqual([expect.stringContaining('p5.48xlarge')]);
  expect(published(yard, 'Capacity Report').at(-1)).toMatchObject({ totals: first.totals, unpriced: first.unpriced });

  await yard.advance(2 * 3600);
  const second = await rebalance(yard);
  expect(second.totals).toMatchObject({ idleCost: expect.closeTo(2 * 30, 0), recoveredCostHourly: 0 });
  expect([metric('IdleCostHourly'), metric('RecoveredCostHourly')]).toEqual([
    [50, 30, 30],
    [20, 0],
  ]);
});

test('the command line shows list prices in a plan, a table, JSON and CSV, in which text stays text', async () => {
  const terminal = openTerminal();
  const values = ['=1+1', '+1', '@SUM', '-2', '007', 'a b'];
  const files = values.map((value, index) =>
    terminal.write(`${index}.yaml`, request({ name: `g${index}`, tags: { team: value } })),
  );
  const node = 0.096 + (80 * 0.08) / 730;

  const applied = await terminal.json('apply', ...files);
  expect(applied.groups[0].cost).toMatchObject({ hourlyBefore: 0, hourly: about(2 * node) });
  const larger = terminal.write('0.yaml', request({ name: 'g0', size: { min: 3, max: 4 } }));
  expect((await terminal.run(['plan', larger])).text).toContain(
    'Cost: $0.210 → $0.314 an hour, $0.419 at size.max, at list prices',
  );
  expect((await terminal.run(['plan', larger, '--markdown'])).stdout).toContain(
    '`Cost: $0.210 → $0.314 an hour, $76.48 a month more, at list prices.`',
  );

  const table = await terminal.run(['cost']);
  expect(table.stdout).toMatch(/ml\/g0 +2 +\$0\.210 +- +- +\$0\.210 +█+/);
  expect(table.text).toContain('These are list prices');

  const csv = await terminal.run(['cost', '--by', 'tag:team', '--csv']);
  const [heading, ...rows] = csv.stdout.trimEnd().split('\n');
  expect(heading).toMatch(/^"tag:team","groups","nodes"/);
  expect(rows.map((row) => row.split(',')[0])).toEqual([`"'=1+1"`, `"'+1"`, `"'@SUM"`, `"'-2"`, `"'007"`, '"a b"']);

  // The earlier price is in the table by now, and must not outlast one that a world states.
  const world = terminal.write('world.json', JSON.stringify({ Prices: [{ InstanceType: 'm6i.large', OnDemand: 2 }] }));
  const stated = await terminal.json('cost', '--by', 'account', '--world', world);
  expect(stated.rows).toMatchObject([{ key: OWN_ACCOUNT, totalHourly: about(12 * (node - 0.096 + 2)) }]);
  expect(stated.groups[0].cost.hourly).toEqual(about(2 * (node - 0.096 + 2)));

  expect((await terminal.run(['cost', '--by', 'colour'])).exit).toBe(2);
  const free = terminal.write('free.json', JSON.stringify({ Prices: [{ InstanceType: 'm6i.large' }] }));
  expect((await terminal.run(['cost', '--world', free])).text).toContain('expected InstanceType with OnDemand or Spot');
});

test('idle slots that are billed to an account without groups are in its report, or that says that it is incomplete', async () => {
  const billed = reservation(1, 2, { UnusedReservationBillingOwnerId: TEAM_ACCOUNT });
  const yard = await createYard({
    world: [PRICES, { ...holding(billed), reservationShares: { [cr(1)]: [TEAM_ACCOUNT] } }],
  });
  const rowsOf = async (account: string) => (await yard.api.cost({ by: 'account', account })).rows;

  expect(await rowsOf(TEAM_ACCOUNT)).toMatchObject([{ key: TEAM_ACCOUNT, totalHourly: 20, complete: true }]);
  expect(await rowsOf(OWN_ACCOUNT)).toEqual([]);

  yard.aws.addWorld({ faults: [{ operation: 'ec2:Describe*', error: 'UnauthorizedOperation' }] });
  expect(await rowsOf(TEAM_ACCOUNT)).toMatchObject([{ key: TEAM_ACCOUNT, totalHourly: null, complete: false }]);
});

test('an empty tag is not a missing one, and what was not reached is not counted as none', async () => {
  const { write, run } = openTerminal();
  const files = [{ team: '' }, {}].map((tags, index) => write(`${index}.yaml`, request({ name: `g${index}`, tags })));
  await run(['apply', ...files]);

  const { stdout } = await run(['cost', '--by', 'tag:team', '--csv']);
  expect(stdout.match(/^"[^"]*"/gm)).toEqual(['"tag:team"', '""', '"(no such tag)"']);
  expect((await run(['cost', '--by', 'tag:team'])).stdout).toMatch(/\(empty\) +2.*\n.*\(no such tag\) +2/);

  const denied = write('denied.yaml', 'faults: [{ operation: "ec2:Describe*", error: UnauthorizedOperation }]');
  const unreached = await run(['cost', '--world', denied]);
  expect(unreached.stdout).toMatch(/Total( +unknown){5}/);
  expect(unreached.stdout).not.toContain('in a month');
});
