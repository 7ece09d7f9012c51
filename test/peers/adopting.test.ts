import { execFile } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { group } from '../support/group.ts';
import { setUpOpenTofu } from './open-tofu.ts';
import { peer } from './programs.ts';
import { buildCli, openShell } from './served-cli.ts';

let cli: Awaited<ReturnType<typeof buildCli>>;
beforeAll(async () => {
  cli = await buildCli();
});
afterAll(() => cli.remove());

const ADOPT = ['adopt', '--cluster', 'ml', '--region', 'us-east-1', '--out', 'groups'];
const RUNNING =
  'ec2 describe-instances --filters Name=instance-state-name,Values=running --query sort(Reservations[].Instances[].InstanceId)';

const modulesFor = (keys) => `module "group" {
  source         = "./keyed-module"
  for_each       = toset(${JSON.stringify(keys)})
  name           = each.key
  cluster        = var.cluster
  subnet         = local.subnets[0]
  security_group = local.vpc.cluster_security_group_id
}
`;

const changesIn = ({ groups }) => groups.flatMap(({ changes }) => changes.filter(({ action }) => action !== 'none'));

test("OpenTofu's groups are adopted, released, rolled and deleted, and what it still owns is intact", {
  timeout: 600_000,
}, async () => {
  const { url, folder, nodeyard, aws } = await openShell(cli.program);
  const cwd = join(folder, 'tofu');
  const env = setUpOpenTofu(cwd, url, { efa_groups: 1, managed_groups: 1, spot_groups: 1 });
  const tofu = async (...args) =>
    (await promisify(execFile)(peer('tofu'), [...args, '-no-color'], { cwd, env })).stdout;
  cpSync(join(import.meta.dirname, 'keyed-module'), join(cwd, 'keyed-module'), { recursive: true });
  writeFileSync(join(cwd, 'modules.tf'), modulesFor(['goes', 'stays']));
  await tofu('init');
  await tofu('apply', '-auto-approve');
  writeFileSync(join(folder, 'shown.json'), await tofu('show', '-json'));
  const before = await aws(RUNNING);
  const names = [
    'efa-0',
    'managed-0',
    'terraform-spot-0',
    ...(await aws('eks list-nodegroups --cluster-name ml')).nodegroups.filter((name) => name.startsWith('goes-')),
  ];

  const { terraform, groups } = await nodeyard(
    ...ADOPT,
    ...names,
    '--yes',
    '--state',
    'shown.json',
    '--state',
    'tofu/terraform.tfstate',
  );

  const [shown, raw] = terraform;
  expect(groups.map(({ state }) => state)).toEqual(['Ready', 'Ready', 'Ready', 'Ready']);
  expect(raw.addresses.toSorted()).toEqual(shown.addresses.toSorted());
  // As it says: what it lists leaves the configuration, and its blocks come in.
  expect([...new Set(shown.addresses.map((address) => address.replace(/^(aws.*)\[.*/, '$1')))].sort()).toEqual([
    'aws_autoscaling_group.spot',
    'aws_eks_node_group.managed',
    'aws_launch_template.managed',
    'aws_launch_template.spot',
    'module.group["goes"]',
  ]);
  writeFileSync(join(cwd, 'modules.tf'), modulesFor(['stays']));
  writeFileSync(join(cwd, 'self-managed.tf'), '');
  writeFileSync(join(cwd, 'managed.tf'), shown.blocks);
  expect(await tofu('apply', '-auto-approve')).toMatch(/0 added, 0 changed, 0 destroyed/);
  expect(await tofu('plan')).toContain('No changes.');
  expect([changesIn(await nodeyard('plan', 'groups')), before.length, await aws(RUNNING)]).toEqual([[], 10, before]);

  for (const file of readdirSync(join(folder, 'groups')).map((name) => join(folder, 'groups', name))) {
    writeFileSync(file, JSON.stringify({ ...parse(readFileSync(file, 'utf8')), detailedMonitoring: true }));
  }
  await nodeyard('apply', 'groups');
  const rolled = await aws(RUNNING);
  const stayed = rolled.filter((id) => before.includes(id));
  expect([rolled.length, stayed.length]).toEqual([10, 2]);
  await nodeyard('delete', ...names, '--yes');

  expect(await aws(RUNNING)).toEqual(stayed);
  expect(await tofu('plan')).toContain('No changes.');
});

test('a group moves from one home to another, and the first leaves it alone', { timeout: 300_000 }, async () => {
  const { write, start, nodeyard, aws, leftovers } = await openShell(cli.program);
  const file = write('workers.json', group({ type: 'self-managed', userData: { before: ['echo one'] } }));
  async function inOtherHome(...words) {
    const { exit, stdout } = await start(
      'env',
      'NODEYARD_HOME=other',
      process.execPath,
      cli.program,
      ...words,
      '--target',
      'local',
      '--json',
    ).result;
    return { exit, ...JSON.parse(stdout) };
  }
  await inOtherHome('apply', file);
  const before = await aws(RUNNING);

  const { groups } = await nodeyard(...ADOPT, '--yes');

  expect(groups).toMatchObject([{ state: 'Ready', adoption: { owner: { tool: 'nodeyard' } } }]);
  expect(await inOtherHome('delete', 'workers', '--yes')).toMatchObject({
    exit: 1,
    groups: [{ cause: { code: 'AdoptedElsewhere' } }],
  });
  expect(await inOtherHome('release', 'workers', '--yes')).toMatchObject({ exit: 0 });
  await nodeyard('apply', file);
  expect(await aws(RUNNING)).toEqual(before);
  await nodeyard('delete', 'workers', '--yes');
  expect(await leftovers()).toEqual([]);
});
