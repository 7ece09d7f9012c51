import { expect, test } from 'vitest';
import { getGroup } from '../../shared/store/groups.ts';
import { createYard } from '../support/yard.ts';
import { controlTowerEvent } from './support/fixtures.ts';

const ACCOUNT = '777788889999';

test.each([
  ["R&D (Bob's lab)", 'R_D _Bob_s lab_', 'r-d-bob-s-lab'],
  ['$(id) {{unit.id}}', '__id_ __unit.id__', 'id-unit-id'],
  ['研究', '研究', ACCOUNT],
  ['a '.repeat(40).trim(), 'a '.repeat(40).trim(), `${'a-'.repeat(31)}a`],
])('an account named %s gets the example blueprint', async (accountName, tag, label) => {
  const yard = await createYard();

  await yard.emit(controlTowerEvent(ACCOUNT, { accountName }));
  await yard.advance(30);

  const record = await getGroup(yard.host, `${ACCOUNT}/us-east-1/main/system`);
  expect(record?.desired.spec).toMatchObject({ tags: { 'account-name': tag }, labels: { account: label } });
});
