import { expect, test } from 'vitest';
import * as z from 'zod';
import { openFields, powersByField } from '../../shared/access/field-powers.ts';
import { needsOf } from '../../shared/access/powers.ts';
import { powers } from '../../shared/spec/operator-config/grant.ts';
import { formsOf } from '../../shared/spec/request/checking/schema-walk.ts';
import { nodeGroupSchema, type Spec } from '../../shared/spec/request/node-group.ts';
import { http, published, refusalOf, sample } from './support/fixtures.ts';
import { TEAM, TEAM_ACCOUNT, teamGrant, teamGroup, yardWith } from './support/team.ts';

function fieldsIn(schema: z.core.$ZodType, field: string): string[] {
  if (powersByField.has(field)) return [field];
  return formsOf(schema).flatMap((form) => {
    if (form instanceof z.ZodArray) return fieldsIn(form.element, field);
    if (form instanceof z.ZodRecord) return [`${field}.*`];
    if (!(form instanceof z.ZodObject)) return [field];
    return Object.entries(form.shape).flatMap(([key, member]) => fieldsIn(member, field ? `${field}.${key}` : key));
  });
}

test('every field of a request is classed in field-powers.ts, and one that is not takes every power', () => {
  const classed = [...openFields, ...powersByField.keys()];

  expect([...new Set(fieldsIn(nodeGroupSchema, ''))].sort()).toEqual(classed.sort());
  expect(needsOf({ network: { newField: true } } as unknown as Spec)).toEqual([
    { path: 'network.newField', power: '*' },
  ]);
});

const ID = '0123456789abcdef0';
const policy = 'arn:aws:iam::aws:policy/AdministratorAccess';
const targetGroup = `arn:aws:elasticloadbalancing:us-east-1:${TEAM_ACCOUNT}:targetgroup/payments/${ID}`;
const launchTemplate = { name: 'mine' };
const selfManaged = (fields: object) => ({ type: 'self-managed', ...fields });
const pool = (tags: object, more: object = {}) => selfManaged({ capacity: { pool: { tags, ...more } } });

async function denials(grant: object, fields: Record<string, unknown>) {
  const yard = await yardWith(teamGrant(grant));
  const [preview] = await yard.as(TEAM).plan([teamGroup(fields)]);
  return preview?.problems.filter(({ code }) => code.endsWith('NotGranted'));
}

test.each([
  ['user-data', 'userData', { userData: { before: ['echo hello'] } }],
  ['user-data', 'kubelet', { kubelet: { config: { cpuManagerPolicy: 'static' } } }],
  ['user-data', 'kubelet', { kubelet: { config: { tlsCipherSuites: [] } } }],
  ['user-data', 'launchTemplate', { launchTemplate }],
  ['iam', 'launchTemplate', { launchTemplate }],
  ['network', 'launchTemplate', { launchTemplate }],
  ['reservations', 'launchTemplate', { launchTemplate }],
  ['custom-image', 'image.id', { image: { family: 'al2023', id: `ami-${ID}` } }],
  [
    'custom-image',
    'volumes.data[0].snapshot',
    { volumes: { data: [{ name: 'd', size: 50, snapshot: `snap-${ID}` }] } },
  ],
  ['iam', 'iam', { iam: { role: `arn:aws:iam::${TEAM_ACCOUNT}:role/admin` } }],
  ['iam', 'iam', { iam: { policies: [policy] } }],
  ['iam', 'iam', { iam: { permissionsBoundary: policy } }],
  ['iam', 'metadata.hopLimit', { metadata: { hopLimit: 2 } }],
  ['iam', 'metadata.tokens', { metadata: { tokens: 'optional' } }],
  ['ssh', 'ssh', { ssh: { keyName: 'mine' } }],
  ['network', 'network.securityGroups', { network: { securityGroups: [`sg-${ID}`] } }],
  ['network', 'network.visibility', { network: { visibility: 'public' } }],
  ['network', 'autoScalingGroup.targetGroups', selfManaged({ autoScalingGroup: { targetGroups: [targetGroup] } })],
  ['reservations', 'capacity.reservation', { capacity: { reservation: `cr-${ID}` } }],
  ['reservations', 'capacity.pool.tags', pool({ a: 'b' })],
  ['addons', 'addons', { addons: ['nvidia'] }],
  ['pool-priority', 'capacity.pool.priority', pool({ a: 'b' }, { priority: 5 })],
])('%s is a grant of its own, for %s', async (power, path, fields) => {
  const without = await yardWith(teamGrant({ powers: powers.filter((other) => other !== power) }));
  const refusal = await refusalOf(without.as(TEAM).applyGroup(teamGroup(fields)));

  expect(refusal).toMatchObject({ reason: 'denied', problems: [{ code: 'PowerNotGranted', path }] });
  expect(await denials({ powers }, fields)).toEqual([]);
});

test('writing out the safe defaults takes no power', async () => {
  const fields = { metadata: { hopLimit: 1, tokens: 'required' }, network: { visibility: 'private', publicIp: false } };

  expect(await denials({}, fields)).toEqual([]);
});

const bounded = {
  powers,
  clusters: ['ml'],
  roles: ['research-*'],
  reservations: ['cr-1', 'pool=research'],
  tags: ['team=research', 'k8s.io/*', 'kubernetes.io/*'],
};

test.each([
  ['RoleNotGranted', { iam: { role: 'research-nodes' } }, { iam: { role: 'payments' } }],
  ['RoleNotGranted', { iam: { roleName: 'research-a' } }, { iam: { roleName: 'nodeyard-ml-payments' } }],
  [
    'RoleNotGranted',
    { iam: { role: `arn:aws:iam::${TEAM_ACCOUNT}:role/path/research-a` } },
    { iam: { role: `arn:aws:iam::${TEAM_ACCOUNT}:role/research-a/payments` } },
  ],
  ['ReservationNotGranted', { capacity: { reservation: 'cr-1' } }, { capacity: { reservation: 'cr-2' } }],
  ['ReservationNotGranted', pool({ pool: 'research', size: 'large' }), pool({ size: 'large' })],
  ['TagNotGranted', { tags: { team: 'research' } }, { tags: { team: 'payments' } }],
  ['TagNotGranted', { labels: { team: 'a' } }, { labels: { team: 'a' }, autoscaler: { labelsAsTags: true } }],
  [
    'TagNotGranted',
    { tags: { 'k8s.io/cluster-autoscaler/enabled': 'true', 'kubernetes.io/cluster/ml': 'owned' } },
    { tags: { 'k8s.io/cluster-autoscaler/prod': 'owned' } },
  ],
])("%s keeps a team that may ask for %j from another's %j", async (code, own, others) => {
  expect(await denials(bounded, own)).toEqual([]);
  expect(await denials(bounded, others)).toMatchObject([{ code }]);
});

test('a launch template is no way around those lists', async () => {
  expect((await denials(bounded, { launchTemplate }))?.map(({ code }) => code)).toEqual([
    'RoleNotGranted',
    'ReservationNotGranted',
    'TagNotGranted',
  ]);
});

test.each([
  [[], 403],
  [['force'], 202],
])('with the powers %j, every way to override a disruption budget answers %i', async (held, expected) => {
  const yard = await yardWith(teamGrant({ powers: held, eventSenders: [TEAM_ACCOUNT] }));
  const { id } = await yard.apply(teamGroup());
  const request = teamGroup({ labels: { a: 'b' } });
  const attempts: [string, unknown?][] = [
    [`PUT /groups/${id}?force=true`, request],
    [`POST /groups/${id}/scale?force=true`, { desired: 3 }],
    [`POST /groups/${id}/upgrade?force=true`, {}],
    ['POST /fleets', { action: 'apply', groups: [request], force: true }],
    ['POST /fleets', { action: 'upgrade', selector: {}, force: true }],
    [`DELETE /groups/${id}?force=true`],
  ];

  for (const [line, body] of attempts) expect((await http(yard, line, { body, as: TEAM })).status, line).toBe(expected);
  await yard.emit({ ...sample('node-group-requested'), account: TEAM_ACCOUNT, detail: { request, force: true } });

  expect(published(yard, 'Event Refused')).toHaveLength(expected === 403 ? 1 : 0);
});
