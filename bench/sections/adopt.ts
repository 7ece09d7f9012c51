import assert from 'node:assert/strict';
import pMap from 'p-map';
import { serve } from '../../sandbox/aws/serve.ts';
import { otherTool, plainGroups } from '../../test/adoption/other-tool.ts';
import { aimedAt } from '../../test/peers/open-tofu.ts';
import { printTable, type Row } from '../harness/figures.ts';
import { newNodeyard } from '../harness/nodeyard.ts';

const GROUPS = 200;
const ADOPT = ['adopt', '--cluster', 'ml', '--region', 'us-east-1', '--out', 'groups', '--yes'];

const rows: Row[] = [];
for (const [title, shape] of [
  ['Managed groups', 'plainManaged'],
  ['Auto Scaling groups', 'plainAsg'],
] as const) {
  const { url, aws, close } = await serve({ port: 0, speed: Infinity });
  const options = {
    endpoint: url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' },
  };
  const make = plainGroups(
    await otherTool(
      (Class) => new Class(options as never),
      async () => undefined,
    ),
  )[shape];
  await pMap(
    Array.from({ length: GROUPS }, (_, index) => `group-${index}`),
    (name) => make(name),
    { concurrency: 8 },
  );
  const nodeyard = newNodeyard({ ...aimedAt(url), NODEYARD_TARGET: 'local' });
  // Fills the code cache.
  await nodeyard(['adopt', 'group-0', ...ADOPT.slice(1, -3), '--out', 'first', '--dry-run']);
  let calls = 0;
  aws.intercept((_, proceed) => {
    calls++;
    return proceed();
  });

  const { seconds, cpuSeconds, megabytes, output } = await nodeyard(ADOPT);

  assert.equal(output.match(/ adopted /g)?.length, GROUPS);
  rows.push({
    [`${GROUPS} of`]: title,
    Seconds: seconds,
    'CPU seconds': cpuSeconds,
    'Peak MB': megabytes,
    Calls: calls,
  });
  await nodeyard(['plan', 'groups', '--detailed-exitcode']);
  await close();
}
printTable(rows);
