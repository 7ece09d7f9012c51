import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { handoverFrom } from '../../cli/adopt/terraform-blocks.ts';
import { readState } from '../../cli/adopt/terraform-state.ts';
import { openTerminal, request } from './terminal.ts';

/** A sandbox in which `workers` runs, and is nobody's. */
async function withReleasedGroup() {
  const terminal = openTerminal();
  await terminal.run(['apply', terminal.write('mine/workers.yaml', request({ userData: { before: ['echo one'] } }))]);
  expect((await terminal.run(['release', 'workers'])).text).toContain('add --yes');
  expect(await terminal.json('release', 'workers', '--yes')).toMatchObject({
    exit: 0,
    groups: [{ state: 'Released' }],
  });
  const adopt = (folder, ...more) => [
    'adopt',
    '--cluster',
    'ml',
    '--region',
    'us-east-1',
    '--out',
    join(terminal.folder, folder),
    ...more,
  ];
  return { ...terminal, adopt };
}

test('adopt writes the requests, asks before it takes a group, and may be repeated', async () => {
  const { run, json, adopt, folder } = await withReleasedGroup();
  const out = join(folder, 'out');

  expect(await run(adopt('out', '--dry-run'))).toMatchObject({
    exit: 0,
    text: expect.stringContaining('workers managed 2 no sign of one can be adopted'),
  });
  const written = readFileSync(join(out, 'workers.yaml'), 'utf8');
  expect((await run(adopt('out'))).exit).toBe(2);
  expect((await run(adopt('out'), { tty: true, answer: 'n' })).exit).toBe(2);
  expect((await json('status')).groups).toEqual([]);
  expect(await run(adopt('out'), { tty: true, answer: 'y', env: { NO_COLOR: '1' } })).toMatchObject({
    exit: 0,
    text: expect.stringContaining(' adopted '),
  });

  expect(written).toMatch(/^# Version 1 of the template/);
  expect(written).not.toContain('echo one');
  expect((await run(['plan', out, '--detailed-exitcode'])).exit).toBe(0);
  expect(await json(...adopt('out', '--yes'))).toMatchObject({
    exit: 0,
    groups: [{ state: 'Ready', adoption: { outcome: 'unchanged' } }],
  });
  expect([readdirSync(out), readFileSync(join(out, 'workers.yaml'), 'utf8')]).toEqual([['workers.yaml'], written]);
});

test('adopt takes the request that is in the folder, unless that is not what runs', async () => {
  const { run, json, write, adopt } = await withReleasedGroup();
  write('other/workers.yaml', request({ instanceTypes: ['m5.large'] }));

  expect(await run(adopt('other', '--yes'))).toMatchObject({
    exit: 2,
    text: expect.stringMatching(/instanceTypes is "m6i.large".*take workers out of/),
  });
  expect(await json(...adopt('mine', 'nobody', '--yes'))).toMatchObject({
    exit: 2,
    problems: [{ code: 'GroupNotFound' }],
  });
  expect(await json(...adopt('mine', '--yes', '--state', write('state.json', '{"secret"')))).toMatchObject({
    exit: 2,
    problems: [{ code: 'UnknownFormat' }],
  });
  expect(await json(...adopt('mine', '--yes'))).toMatchObject({
    exit: 0,
    groups: [{ state: 'Ready', adoption: { file: expect.stringContaining('mine/workers.yaml') } }],
  });
});

test('adopt says why it releases only a part of a module', async () => {
  const { run, write, adopt } = await withReleasedGroup();
  const resource = (module, type, attributes) => ({
    module,
    mode: 'managed',
    type,
    name: 'x',
    instances: [{ attributes }],
  });
  const resources = [
    resource('module.nodes', 'aws_eks_node_group', { cluster_name: 'ml', node_group_name: 'workers' }),
    resource('module.nodes', 'aws_s3_bucket', {}),
  ];
  const { text } = await run(
    adopt('out', '--dry-run', '--state', write('state.json', JSON.stringify({ version: 4, resources }))),
  );

  expect(text).toContain('module.nodes is not released whole, since it also holds: module.nodes.aws_s3_bucket.x');
});

describe('the blocks for Terraform', () => {
  const PLACE = { cluster: 'ml', region: 'us-east-1', account: '111122223333' };
  const resource = (module, type, name, index_key, attributes) => ({
    module,
    mode: 'managed',
    type,
    name,
    instances: [{ index_key, attributes }],
  });
  const nodegroup = (name, template) => ({
    cluster_name: 'ml',
    node_group_name: name,
    launch_template: [{ id: template }],
  });
  const keyed = (key) => `module.eks.module.eks_managed_node_group["${key}"]`;
  const resources = [
    resource('module.eks', 'aws_eks_cluster', 'this', 0, { name: 'ml' }),
    ...['gpu', 'web'].flatMap((key) => [
      resource(keyed(key), 'aws_eks_node_group', 'this', 0, nodegroup(key, `lt-${key}`)),
      resource(keyed(key), 'aws_iam_role', 'this', 0, {}),
    ]),
    resource(undefined, 'aws_eks_node_group', 'one', undefined, nodegroup('one', 'lt-shared')),
    resource(undefined, 'aws_eks_node_group', 'two', undefined, nodegroup('two', 'lt-shared')),
    resource(undefined, 'aws_launch_template', 'shared', undefined, { id: 'lt-shared', name: 'shared' }),
    resource(undefined, 'aws_autoscaling_group', 'batch', 'a', { name: 'batch' }),
    resource(undefined, 'aws_autoscaling_lifecycle_hook', 'drain', undefined, { autoscaling_group_name: 'batch' }),
    resource(undefined, 'aws_autoscaling_group', 'abroad', undefined, {
      name: 'batch',
      arn: 'arn:aws:autoscaling:eu-west-1:111122223333:x',
    }),
  ];

  async function handoverWith(more, ...names) {
    const text = JSON.stringify({ version: 4, resources: [...resources, ...more] });
    const state = await readState(openTerminal().write('state', text));
    const groups = names.map((name) => ({
      name,
      units: [{ name, type: name === 'batch' ? 'self-managed' : 'managed', asg: `eks-${name}` }],
    }));
    return handoverFrom(state, groups, PLACE);
  }
  const handover = (...names) => handoverWith([], ...names);

  test('leave what is attached to an ASG of the same name in another region', async () => {
    const on = (type, name, more) =>
      resource(undefined, type, name, undefined, { autoscaling_group_name: 'batch', ...more });
    const arnIn = (region) => `arn:aws:autoscaling:${region}:111122223333:x`;
    const abroad = (one) => ({ ...one, provider: 'provider["aws"].abroad' });
    const more = [
      on('aws_autoscaling_policy', 'here', { arn: arnIn('us-east-1') }),
      on('aws_autoscaling_policy', 'by_arn', { arn: arnIn('eu-west-1') }),
      on('aws_autoscaling_lifecycle_hook', 'by_region', { region: 'eu-west-1' }),
      abroad(on('aws_autoscaling_group_tag', 'by_provider')),
      abroad(
        resource(undefined, 'aws_autoscaling_group', 'far', undefined, { name: 'batch', arn: arnIn('eu-west-2') }),
      ),
    ];

    expect((await handoverWith(more, 'batch')).addresses).toEqual([
      'aws_autoscaling_group.batch["a"]',
      'aws_autoscaling_lifecycle_hook.drain',
      'aws_autoscaling_policy.here',
    ]);
  });

  test('name all that goes with a module, and keep one that holds something else', async () => {
    const bucket = resource(keyed('gpu'), 'aws_s3_bucket', 'data', undefined, {});

    expect(await handoverWith([bucket], 'gpu', 'web')).toMatchObject({
      addresses: [keyed('web'), `${keyed('gpu')}.aws_eks_node_group.this[0]`],
      alsoForgotten: [`${keyed('web')}.aws_iam_role.this[0]`],
      keptModules: [{ module: keyed('gpu'), holds: [`${keyed('gpu')}.aws_s3_bucket.data`] }],
    });
  });

  test('move one key of a module aside, and remove that', async () => {
    const { addresses, blocks } = await handover('gpu');

    expect(addresses).toEqual([keyed('gpu')]);
    expect(blocks).toMatch(
      /to += (module\.handed_over_gpu_\w+)\n}\n\nremoved {\n +from = \1\n\n +lifecycle {\n +destroy = false/,
    );
  });

  test('release a template only with all its groups, and an ASG with its hooks', async () => {
    expect((await handover('one')).addresses).toEqual(['aws_eks_node_group.one']);
    expect((await handover('one', 'two')).addresses).toContain('aws_launch_template.shared');
    expect((await handover('batch')).addresses).toEqual([
      'aws_autoscaling_group.batch["a"]',
      'aws_autoscaling_lifecycle_hook.drain',
    ]);
  });
});
