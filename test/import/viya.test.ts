import { expect, test } from 'vitest';
import { openTerminal } from '../cli/terminal.ts';
import { imported } from './imported.ts';

const HEAD = 'prefix = "sas"\nlocation = "eu-west-1"\n';

const pools = (fields = '') => `${HEAD}create_default_nodepool = false
node_pools = {
  gpu = {
    "vm_type"      = "g5.xlarge"
    "cpu_type"     = "AL2023_x86_64_NVIDIA"
    "os_disk_type" = "gp3"
    "os_disk_size" = 300
    "os_disk_iops" = 0
    "min_nodes"    = 0
    "max_nodes"    = 4
    "node_taints"  = ["nvidia.com/gpu=present:NoSchedule"]
    "node_labels"  = { "example.com/cuda" = 12.10, gpu = true }
    ${fields}
  }
}
`;

test("a file with only the required variables gives that project's five pools", async () => {
  const { exit, requests } = await imported('viya.tfvars', HEAD);

  expect(exit).toBe(0);
  expect(requests.map(({ name }) => name)).toEqual(['default', 'cas', 'compute', 'stateless', 'stateful']);
  expect(requests[1]).toMatchObject({
    cluster: { name: 'sas-eks', region: 'eu-west-1' },
    taints: ['workload.sas.com/class=cas:NoSchedule'],
    tags: { project_name: 'viya' },
  });
});

test('a pool keeps its disks, labels and taints, and starts with one node at minimum 0', async () => {
  const { requests } = await imported('viya.tfvars', `\uFEFF${pools().replaceAll('\n', '\r\n')}`);

  expect(requests).toMatchObject([
    {
      name: 'gpu',
      size: { min: 0, desired: 1, max: 4 },
      labels: { 'example.com/cuda': '12.10', gpu: 'true' },
      image: { family: 'al2023' },
    },
  ]);
  expect(requests[0]?.volumes).toEqual({ root: { size: 300, type: 'gp3' } });
});

test('without autoscaling the pool stays empty, and existing resources are used', async () => {
  const rest = `autoscaling_enabled = false
subnet_ids = { "public" : ["subnet-0000000a"], "private" : ["subnet-0000000b"] }
workers_security_group_id = "sg-0000000c"
postgres_servers = { default = { administrator_password = "secret-marker" } }
`;
  const { request, warnings } = await imported('viya.tfvars', pools() + rest);

  expect(request?.size).toEqual({ min: 0, max: 4 });
  expect(request).toMatchObject({
    autoscaler: { enabled: false },
    network: { subnets: ['subnet-0000000b'], securityGroups: ['sg-0000000c'] },
  });
  expect(warnings).toMatchObject([
    { code: 'OutsideThisTool', message: expect.stringMatching(/: postgres_servers\.$/) },
    { code: 'DefaultDiffers', message: expect.stringContaining('detailed monitoring') },
  ]);
});

test('custom data is read from its file, whatever the tfvars file is called', async () => {
  const { write, json } = openTerminal();
  write('files/boot.sh', '#!/bin/bash\r\necho $HOSTNAME\r\n');

  const { groups } = await json('import', write('variables', pools('custom_data = "./files/boot.sh"')));

  expect(groups[0].request.userData).toEqual({ before: ['#!/bin/bash\necho $HOSTNAME\n'] });
});

test('tfvars.json reads like tfvars', async () => {
  const json = await imported('viya.tfvars.json', '{ "prefix": "sas", "location": "eu-west-1" }');

  expect(json.requests).toEqual((await imported('viya.tfvars', HEAD)).requests);
});

test.each([
  ['metadata_http_tokens = "maybe"', { path: 'node_pools.gpu.metadata_http_tokens' }],
  ['subnet_number = 1', { code: 'UnknownField' }],
  ['max_nodes = 9', { code: 'DuplicateKey', message: expect.stringContaining('line 12') }],
  ['custom_data ""', { code: 'UnreadableFile' }],
])('%s is refused at its line', async (line, problem) => {
  expect((await imported('viya.tfvars', pools(line))).errors).toMatchObject([{ line: 15, ...problem }]);
});

test('placeholders import with a warning, and flags replace them', async () => {
  const text = 'prefix = "<prefix>"\nlocation = "<region>"\n';

  const bare = await imported('viya.tfvars', text);
  const filled = await imported('viya.tfvars', text, '--cluster', 'sas', '--region', 'us-east-2');

  expect(bare.exit).toBe(0);
  expect(bare.warnings).toContainEqual(
    expect.objectContaining({ path: 'location', line: 2, message: expect.stringContaining('--region') }),
  );
  expect(filled).toMatchObject({
    warnings: [{ code: 'Rewritten' }, { code: 'DefaultDiffers' }, { code: 'DefaultDiffers' }],
    request: { cluster: { name: 'sas', region: 'us-east-2' }, zones: ['us-east-2a'] },
  });
});
