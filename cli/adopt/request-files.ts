import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FoundGroup } from '../../shared/spec/api-adoption.ts';
import { Refusal } from '../../shared/spec/errors.ts';
import type { InputGroup } from '../input/group.ts';
import { loadInput } from '../input/load.ts';
import { wrap } from '../output/text.ts';
import { yamlOf } from '../output/yaml.ts';
import { refusal } from '../session/refusal.ts';

export interface Place {
  cluster: string;
  region: string;
  account: string;
}

export interface RequestFile {
  file: string;
  request: { name?: unknown };
}

/** By group name, the folder's requests for this cluster. One that cannot be read might be any group's, so it stops all. */
export async function requestsIn(
  folder: string,
  place: Place,
  defaultAccount: string,
): Promise<Map<string, RequestFile>> {
  await mkdir(folder, { recursive: true }).catch(({ message }: Error) => {
    throw refusal('UnwritableFile', `--out needs a folder to write to. ${message}`);
  });
  const { groups, problems } = await loadInput([folder]);
  const errors = problems.filter(({ severity, code }) => severity === 'error' && code !== 'NoGroups');
  if (errors.length > 0) throw new Refusal('invalid', errors);
  const isHere = ({ request }: InputGroup) => {
    const { name, region, account = defaultAccount } = (request.cluster ?? {}) as Record<string, unknown>;
    return name === place.cluster && region === place.region && `${account}` === place.account;
  };
  const own = groups.filter((group) => !group.imported && isHere(group));
  return new Map(
    own.map(({ request, origins }) => [`${request.name}`, { file: origins.get('')?.file ?? folder, request }]),
  );
}

/** Writes the request that came with a group, over no other file, and gives its path. */
export async function writeRequest(
  folder: string,
  { name, request, notes }: FoundGroup,
  { cluster }: Place,
): Promise<string> {
  let file = join(folder, `${name}.yaml`);
  for (let copy = 1; existsSync(file); copy++)
    file = join(folder, `${cluster}-${name}${copy > 1 ? `-${copy}` : ''}.yaml`);
  const comments = notes.flatMap((note) => wrap(note, 110, '# ', '# ')).map((line) => `${line}\n`);
  await writeFile(file, comments.join('') + yamlOf(request), { flag: 'wx' });
  return file;
}
