import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { RIGHTS } from '../../shared/doctor/cluster-rights.ts';
import type { DoctorReport } from '../../shared/spec/api.ts';
import { createYard } from '../support/yard.ts';
import { controlTowerEvent } from './support/fixtures.ts';

const lacking = ({ checks }: DoctorReport) =>
  checks.filter(({ result }) => result === 'failed').map(({ check }) => check);

test('an onboarded account and cluster lack nothing, and asking writes nothing', async () => {
  const yard = await createYard();
  const writes: string[] = [];
  yard.aws.intercept((call, proceed) => {
    if (call.isWrite && call.service !== 'sts') writes.push(call.operation);
    return proceed();
  });

  const report = await yard.api.doctor({ cluster: 'ml' });

  expect(report.healthy).toBe(true);
  expect(report.checks.filter(({ result }) => result === 'ok').map(({ check }) => check)).toEqual(
    expect.arrayContaining(['member-role', 'node-boundary', 'cluster', 'reachability', 'access-entry', 'rbac']),
  );
  expect(writes).toEqual([]);
});

test('a new account lacks its role, then its cluster, then nothing', async () => {
  const yard = await createYard({ config: { blueprints: [] } });
  const account = '777788889999';
  await yard.emit(controlTowerEvent(account));
  const lackingAfter = async (seconds: number) => {
    await yard.advance(seconds);
    return lacking(await yard.api.doctor({ account, cluster: 'main' }));
  };

  expect([await lackingAfter(0), await lackingAfter(200), await lackingAfter(600)]).toEqual([
    ['member-role'],
    ['cluster'],
    [],
  ]);
});

test.each([
  ['node-boundary', { Policies: [] }, /member-account\.yml/],
  [
    'cluster',
    { faults: [{ operation: 'eks:DescribeCluster', error: 'AccessDeniedException' }] },
    /member-account\.yml/,
  ],
  ['access-entry', { AccessEntries: [] }, /create-access-entry .*role\/nodeyard-member --kubernetes-groups nodeyard/],
  ['rbac', { Kubernetes: [{ cluster: 'ml', rbac: [] }] }, /cluster-rbac\.yml/],
  ['reachability', { Kubernetes: [{ cluster: 'ml', reachable: false }] }, /VPC/],
])('it names a missing %s, and what to do', async (check, world, nextAction) => {
  const yard = await createYard({ world });

  const report = await yard.api.doctor({ cluster: 'ml' });

  expect([report.healthy, lacking(report)]).toEqual([false, [check]]);
  expect(report.checks.find(({ result }) => result === 'failed')?.nextAction).toMatch(nextAction);
});

test('missing service-linked roles are only a warning', async () => {
  const yard = await createYard({ world: { Roles: [] } });

  const { healthy, checks } = await yard.api.doctor();

  expect(healthy).toBe(true);
  expect(checks).toContainEqual(expect.objectContaining({ check: 'service-linked-roles', result: 'warning' }));
});

test('it asks for exactly the rights that deploy/cluster-rbac.yml gives', () => {
  const [role] = parse(readFileSync('deploy/cluster-rbac.yml', 'utf8')).items;
  const rules: { resources: string[]; verbs: string[] }[] = role.rules;
  const given = rules.flatMap(({ resources, verbs }) =>
    verbs.flatMap((verb) => resources.map((name) => `${verb} ${name}`)),
  );

  const asked = RIGHTS['cluster-rbac.yml'].map(
    ({ verb, resource, subresource }) => `${verb} ${resource}${subresource ? `/${subresource}` : ''}`,
  );

  expect(asked.sort()).toEqual(given.sort());
});
