import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../shared/spec/errors.ts';
import { decodeText, UndecodableText } from './decode.ts';
import { Field } from './field.ts';
import { MAX_FILE_BYTES, MAX_FILE_MIB } from './limits.ts';
import { fileRefusal, type SourceNode } from './source-node.ts';
import { readTfvars } from './tfvars-reader.ts';
import { readYaml } from './yaml-reader.ts';

export const STANDARD_INPUT = '<stdin>';

const READABLE = /^[^.].*\.(ya?ml|json|tfvars)$/i;
const REASONS: Record<string, string> = {
  ENOENT: 'There is no such file.',
  EACCES: 'You may not read this file.',
  EISDIR: 'This is a folder. Name one file.',
};

async function filesIn(folder: string, isRecursive: boolean): Promise<{ files: string[]; skipped: string[] }> {
  const found = { files: [] as string[], skipped: [] as string[] };
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => !name.startsWith('.'));
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && isRecursive) {
      const inner = await filesIn(path, true);
      found.files.push(...inner.files);
      found.skipped.push(...inner.skipped);
    } else if ((await stat(path).catch(() => undefined))?.isDirectory()) found.skipped.push(path);
    else if (READABLE.test(entry.name)) found.files.push(path);
  }
  return found;
}

/** A folder stands for the request files in it, by name. `skipped` are the subfolders that were not read; no link to one is. */
export async function filesAt(path: string, isRecursive = false): Promise<{ files: string[]; skipped: string[] }> {
  const entry = await stat(path).catch(() => undefined);
  if (!entry?.isDirectory()) return { files: [path], skipped: [] };
  const found = await filesIn(path, isRecursive);
  if (found.files.length > 0) return found;
  const hint = found.skipped.length > 0 ? ' To read its subfolders, add --recursive.' : '';
  throw fileRefusal(path, 'NoGroups', `This folder has no .yaml, .yml, .json or .tfvars file.${hint}`);
}

async function readText(path: string, file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_FILE_BYTES) {
        throw fileRefusal(file, 'FileTooLarge', `The file is larger than the limit of ${MAX_FILE_MIB} MiB. Split it.`);
      }
    }
    return decodeText(Buffer.concat(chunks));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (error instanceof UndecodableText) throw fileRefusal(file, 'UnreadableFile', `${error.message}.`, error.line);
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw fileRefusal(file, 'UnreadableFile', REASONS[code] ?? message);
  }
}

/** Without a telling name, a first statement of the form `name =` marks tfvars. */
function isTfvars(path: string, text: string): boolean {
  if (/\.(ya?ml|json)$/i.test(path)) return false;
  const statement = /^[ \t]*(?!#|\/\/|\/?\*)(\S.*)$/m.exec(text)?.[1] ?? '';
  return /\.tfvars$/i.test(path) || /^[\w-]+\s*=/.test(statement);
}

function* fieldsOf(file: string, nodes: Iterable<SourceNode>): Generator<Field> {
  for (const node of nodes) yield new Field(file, '', node);
}

/** The documents of a YAML, JSON or tfvars file; `-` is standard input. */
export async function readDocuments(path: string): Promise<Iterable<Field>> {
  const file = path === '-' ? STANDARD_INPUT : path;
  const text = await readText(path, file);
  return fieldsOf(file, isTfvars(path, text) ? [readTfvars(file, text)] : readYaml(file, text));
}
