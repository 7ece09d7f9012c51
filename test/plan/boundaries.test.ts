import { expect, test } from 'vitest';
import { createYard, group } from '../support/yard.ts';
import { ACCOUNT, codesOf, planned, ready } from './support.ts';

const MINE = `arn:aws:iam::${ACCOUNT}:policy/mine`;
const request = { iam: { permissionsBoundary: MINE, presets: ['autoScaler'] }, metadata: { hopLimit: 2 } };

test("a boundary that the account lists takes the installation's place, and can give it back", async () => {
  const yard = await createYard({ memberParameters: { OtherBoundaries: MINE } });

  const { role, preview } = await planned(yard, request);

  expect([role?.PermissionsBoundary, codesOf(preview)]).toEqual([MINE, ['BoundaryMustBeListed']]);
  for (const fields of [request, {}, request]) await ready(yard, fields);
});

test('by default an account allows no other boundary', async () => {
  const yard = await createYard({ memberParameters: {} });

  expect(await yard.apply(group(request))).toMatchObject({ state: 'Failed', cause: { class: 'Denied' } });
  expect(yard.aws.leftovers()).toEqual([]);
});
