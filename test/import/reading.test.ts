import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { openTerminal, request } from '../cli/terminal.ts';
import { imported } from './imported.ts';

const HEAD = 'apiVersion: nodeyard/v1\nkind: NodeGroup\nname: a\ninstanceTypes: [m6i.large]\n';
const CLEAN = `${HEAD}cluster: { name: ml, region: us-east-1 }\nuserData:\n  before:\n    - |\n      echo one\n      echo two\n`;

test.each([
  ['a byte order mark', `\uFEFF${CLEAN}`],
  ["PowerShell's UTF-16", Buffer.from(`\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['big-endian UTF-16 and no mark', Buffer.from(CLEAN, 'utf16le').swap16()],
  ['the mark of a second file, joined by cat', `\uFEFF# ours\n\uFEFF${CLEAN}`],
  ['Windows line ends', CLEAN.replaceAll('\n', '\r\n')],
  ['comments and empty documents', `# ours\n---\n---\n${CLEAN}# the end\n---\n`],
  ['JSON indented with tabs', JSON.stringify(parse(CLEAN), null, '\t')],
  ['a JSON array', JSON.stringify([parse(CLEAN)])],
  ['a kubectl list', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [parse(CLEAN)] })],
  ['fields with nothing after them', `${CLEAN}labels:\ntaints:\n`],
])('a file with %s reads like the clean one', async (_, text) => {
  expect(await imported('group.yaml', text)).toMatchObject({ exit: 0, requests: [parse(CLEAN)] });
});

test('unquoted values keep their spelling where a request takes text', async () => {
  const { request: read } = await imported(
    'group.yaml',
    `${HEAD}cluster: { name: 2024, region: us-east-1, account: 012345678901 }
image: { kubernetesVersion: 1.30 }
labels: { spot: true, cuda: 12.10, commit: 1e3, empty: }
taints: [{ key: gpu, value: true, effect: NO_SCHEDULE }]
userData: { files: [{ path: /etc/a, content: x, mode: 0600 }] }
size: { min: "2" }
deletionProtection: yes
`,
  );

  expect(read).toMatchObject({
    cluster: { name: '2024', account: '012345678901' },
    image: { kubernetesVersion: '1.30' },
    labels: { spot: 'true', cuda: '12.10', commit: '1e3', empty: '' },
    taints: [{ value: 'true' }],
    userData: { files: [{ mode: '0600' }] },
    size: { min: 2 },
    deletionProtection: true,
  });
});

test('merge keys fill in what a map does not set itself, the first base winning', async () => {
  const text = `${HEAD}cluster: { name: ml, region: us-east-1 }
labels: &labels { team: a, tier: b }
annotations: &notes { tier: c, owner: d }
tags:
  team: mine
  <<: [*labels, *notes]
`;
  expect((await imported('group.yaml', text)).request?.tags).toEqual({ team: 'mine', tier: 'b', owner: 'd' });
});

test('a folder is read in order of name, and a bad file does not hide the problems of the next', async () => {
  const { write, json, folder } = openTerminal();
  write('groups/a.yaml', 'name: [unclosed\n');
  write('groups/b.yml', request({ name: 'b', size: { min: 3, max: 1 } }));
  write('groups/c.json', JSON.stringify(parse(request({ name: 'c' }))));
  write('groups/README.md', '# Our groups');

  const { exit, problems, groups } = await json('import', `${folder}/groups`);

  expect(exit).toBe(2);
  expect(problems).toMatchObject([{ code: 'UnreadableFile', file: `${folder}/groups/a.yaml` }]);
  expect(groups).toMatchObject([
    { name: 'b', problems: [{ file: `${folder}/groups/b.yml`, path: expect.stringMatching(/^size/) }] },
    { name: 'c', problems: [] },
  ]);
});

test('problems name their line, in later documents and under keys with dots', async () => {
  const text = `${request()}---\n${HEAD}cluster: { name: ml, region: us-east-1 }\nlabels:\n  fine: x\n  a.b/c: not valid!\nzone: x\n`;
  const lineOf = (start: string) => text.split('\n').findIndex((line) => line.trim().startsWith(start)) + 1;

  expect((await imported('groups.yaml', text)).errors).toMatchObject([
    { path: 'labels["a.b/c"]', line: lineOf('a.b/c') },
    { path: 'zone', line: lineOf('zone:'), message: expect.stringContaining('zones') },
  ]);
});

test('a key given twice is named with both lines', async () => {
  const { errors } = await imported('group.yaml', `${CLEAN}name: b\n`);

  expect(errors).toMatchObject([
    { code: 'DuplicateKey', path: 'name', line: 11, message: expect.stringContaining('line 3') },
  ]);
});

test('a group given twice is named with both places', async () => {
  const { errors } = await imported('groups.yaml', `${CLEAN}---\n${CLEAN}`);

  expect(errors).toMatchObject([
    { code: 'DuplicateGroup', line: 14, message: expect.stringContaining('groups.yaml:3') },
  ]);
});

test.each([
  ['typographic quotes', `${CLEAN}    - “echo three”\n`],
  ['not UTF-8', Buffer.from(`${CLEAN}# café\n`, 'latin1')],
  ['invisible character', `${CLEAN}\u200befa: true\n`],
  ['no-break space', `${CLEAN}\u00a0\u00a0after: [date]\n`],
  ['space after the colon', `${CLEAN}labels:\n  team:ml\n`],
  ['put --- before it', `${CLEAN}apiVersion: nodeyard/v1\n`],
])('a slip of typing or pasting is named with its line: %s', async (advice, content) => {
  const { exit, errors } = await imported('group.yaml', content);

  expect(exit).toBe(2);
  expect(errors).toMatchObject([{ line: 11, message: expect.stringContaining(advice) }]);
});

const laughs = Array.from({ length: 12 }, (_, level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]`);
const tower = Array.from({ length: 60 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}]`);

test.each([
  ['FileTooLarge', '#'.repeat(8 * 1024 * 1024 + 1)],
  ['TooDeep', `a: ${'['.repeat(100)}${']'.repeat(100)}`],
  ['TooDeep', '['.repeat(900_000)],
  ['TooDeep', '- '.repeat(400_000)],
  ['FileTooLarge', `[${'a,'.repeat(1_000_000)}]`],
  ['TooDeep', ['a0: &a0 x', ...tower].join('\n')],
  ['TooManyAliases', ['a0: &a0 lol', ...laughs].join('\n')],
  ['TooManyGroups', 'name: a\n---\n'.repeat(5001)],
  ['UnreadableFile', 'a: &a [*a]'],
  ['UnreadableFile', 'name: {{ .Values.name }}'],
  ['UnreadableFile', 'name: !Ref Name'],
  ['UnreadableFile', Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0])],
  ['UnknownFormat', 'Just some prose.'],
  ['UnknownFormat', 'apiVersion: eksctl.io/v1alpha5\nkind: clusterconfig'],
  ['NoGroups', '# nothing yet\n'],
])('%s refuses the file as a whole (case %#)', async (code, content) => {
  expect(await imported('group.yaml', content)).toMatchObject({ exit: 2, requests: [], errors: [{ code }] });
});

test('a tag with a decomposed accent is taken, and a script keeps its bytes', async () => {
  const name = 'Jose\u0301';

  const read = await imported('group.yaml', request({ tags: { owner: name }, userData: { before: [`echo ${name}`] } }));

  expect(read).toMatchObject({
    exit: 0,
    request: { tags: { owner: 'Jos\u00e9' }, userData: { before: [`echo ${name}`] } },
  });
});

test('a // comment in JSON is named as the cause', async () => {
  const { errors } = await imported('group.json', `// exported\n${JSON.stringify(parse(CLEAN), null, 2)}`);

  expect(errors).toMatchObject([{ message: expect.stringContaining('not with //') }]);
});

test("a world takes a VPC's attributes as the AWS CLI prints them", async () => {
  const { write, json } = openTerminal();
  const VpcId = 'vpc-0000000a';
  const world = { Vpcs: [{ VpcId }], VpcAttributes: [{ VpcId, EnableDnsHostnames: { Value: false } }] };

  const { groups } = await json(
    'plan',
    write('group.yaml', request()),
    '--world',
    write('world.json', JSON.stringify(world)),
  );

  expect(groups[0].problems).toMatchObject([{ code: 'VpcDnsDisabled' }]);
});
