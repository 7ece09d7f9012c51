import { distance } from 'fastest-levenshtein';
import { Refusal } from '../../shared/spec/errors.ts';
import { hasErrors, warning } from '../../shared/spec/problem.ts';
import { importEksctl } from '../import/eksctl/cluster-config.ts';
import { importShoot, importWorker } from '../import/gardener/manifests.ts';
import { importViya, isViya } from '../import/viya/variables.ts';
import { collecting, Field } from './field.ts';
import { filesAt, readDocuments, STANDARD_INPUT } from './files.ts';
import type { Input, InputGroup, InputOptions } from './group.ts';
import { MAX_GROUPS } from './limits.ts';
import { fileRefusal } from './source-node.ts';
import { requestOf } from './typed-value.ts';

export const FOLDER_SKIPPED = 'FolderSkipped';

type Importer = (document: Field, options: InputOptions) => Input;

const FORMATS = 'a nodeyard NodeGroup, an eksctl ClusterConfig, viya4-iac-aws tfvars, or a Gardener Shoot or Worker';

const IMPORTERS = new Map<string, Importer>([
  ['ClusterConfig', importEksctl],
  ['Shoot', importShoot],
  ['Worker', importWorker],
]);

const readNative: Importer = (document) => {
  const group = {
    request: requestOf(document.node),
    origins: new Map([['', document]]),
    imported: false,
    problems: [],
  };
  return { groups: [group], problems: [] };
};

const skip: Importer = (document) => {
  const message = `A ${document.get('kind')?.text()} is outside this tool, so this document is left alone.`;
  return { groups: [], problems: [document.problem('OutsideThisTool', message, 'warning')] };
};

function importerFor(document: Field): Importer {
  if (document.node.kind !== 'map') throw document.refusal('UnknownFormat', `Expected ${FORMATS}.`);
  const kind = document.get('kind')?.text();
  const apiVersion = document.get('apiVersion')?.text();
  const importer = IMPORTERS.get(kind ?? '');
  if (importer) return importer;
  if (!kind && !apiVersion && isViya(document)) return importViya;
  const meant = kind && [...IMPORTERS.keys()].find((known) => distance(known.toLowerCase(), kind.toLowerCase()) <= 1);
  if (meant) throw document.refusal('UnknownFormat', `${kind} is no kind that is read. Did you mean ${meant}?`);
  // What only looks like a request gets the request's own messages about `kind` and `apiVersion`.
  const isForeign = kind && apiVersion && kind !== 'NodeGroup' && !apiVersion.startsWith('nodeyard');
  if (isForeign) return skip;
  if (['kind', 'apiVersion', 'name', 'cluster', 'instanceTypes'].some((key) => document.get(key))) return readNative;
  throw document.refusal('UnknownFormat', `Expected ${FORMATS}. To see a request, run: nodeyard init`);
}

/** A JSON array, or a `List` as kubectl prints it, holds documents. */
function membersOf(document: Field): Field[] {
  const isList = /List$/.test(document.get('kind')?.text() ?? '');
  const list = document.node.kind === 'list' ? document : isList && document.get('items');
  return list ? list.items().map(({ file, node }) => new Field(file, '', node)) : [document];
}

function applyFlags({ request, origins }: InputGroup, { cluster, region, account }: InputOptions): void {
  const given = Object.entries({ name: cluster, region, account }).filter(([, value]) => value !== undefined);
  if (given.length === 0) return;
  request.cluster = { ...(typeof request.cluster === 'object' && request.cluster), ...Object.fromEntries(given) };
  for (const [key] of given) origins.delete(`cluster.${key}`);
}

/** macOS may save é as e and an accent, which is no letter to IAM and EKS. Scripts and files are left as they are. */
function composeTags({ request }: InputGroup): void {
  const { tags } = request;
  if (typeof tags !== 'object' || tags === null || Array.isArray(tags)) return;
  const entries = Object.entries(tags).map(([key, value]) => [
    key.normalize(),
    typeof value === 'string' ? value.normalize() : value,
  ]);
  request.tags = Object.fromEntries(entries);
}

async function loadFile(path: string, options: InputOptions): Promise<Input> {
  const input: Input = { groups: [], problems: [] };
  for (const document of await readDocuments(path)) {
    for (const member of membersOf(document)) {
      const part = collecting(input.problems, () => importerFor(member)(member, options));
      input.groups.push(...(part?.groups ?? []));
      input.problems.push(...(part?.problems ?? []));
      if (input.groups.length > MAX_GROUPS) {
        const message = `The file has more than ${MAX_GROUPS} groups, which is the limit. Split it.`;
        throw fileRefusal(member.file, 'TooManyGroups', message, member.node.line);
      }
    }
  }
  for (const group of input.groups) {
    applyFlags(group, options);
    if (options.set !== undefined) group.request.set = options.set;
    composeTags(group);
  }
  return input;
}

async function loadPath(path: string, options: InputOptions): Promise<Input> {
  const { files, skipped } = await filesAt(path, options.recursive);
  const message = `This folder is not read. Name it${options.recursive ? '' : ', or add --recursive'}.`;
  const parts: Input[] = [
    { groups: [], problems: skipped.map((file) => ({ ...warning(FOLDER_SKIPPED, '', message), file })) },
  ];
  for (const file of files) parts.push(await loadFile(file, options).catch(refusedInput));
  const input = joined(parts);
  if (input.groups.length > 0 || hasErrors(input.problems)) return input;
  const refusal = fileRefusal(
    path === '-' ? STANDARD_INPUT : path,
    'NoGroups',
    `There is no node group here. Expected ${FORMATS}.`,
  );
  return joined([input, refusedInput(refusal)]);
}

function refusedInput(error: unknown): Input {
  if (!(error instanceof Refusal)) throw error;
  return { groups: [], problems: error.problems };
}

const joined = (parts: Input[]): Input => ({
  groups: parts.flatMap(({ groups }) => groups),
  problems: parts.flatMap(({ problems }) => problems),
});

/** Reads files, folders and standard input (`-`) of every format. A bad file does not hide the others' problems. */
export async function loadInput(paths: string[], options: InputOptions = {}): Promise<Input> {
  const parts: Input[] = [];
  for (const path of paths) parts.push(await loadPath(path, options).catch(refusedInput));
  return joined(parts);
}
