import { parse, TomlError } from 'smol-toml';
import { type Problem, problem } from '../../spec/problem.ts';
import type { Settings } from './merge.ts';
import { NODE_CONFIG, type Part, readMultipart, SHELL_SCRIPT, textIn } from './mime.ts';

export const unreadableBase = (expected: string): Problem =>
  problem(
    'TemplateUserDataUnreadable',
    'launchTemplate',
    `The launch template's user data is not ${expected}, so it cannot be merged. Check image.family, or choose a version without user data.`,
  );

/** The text of a template's user data, or nothing when it is neither text nor gzipped text. */
export const decodeBase = (base64: string): string | undefined => textIn(Buffer.from(base64, 'base64'));

export function readToml(text: string): Settings | undefined {
  try {
    return structuredClone(parse(text));
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

const TYPE_BY_CONTENT: [RegExp, string][] = [
  [/^#!/, SHELL_SCRIPT],
  [/^#cloud-config\s/, 'text/cloud-config'],
  [/^#cloud-boothook\s/, 'text/cloud-boothook'],
  [/^#cloud-config-archive\s/, 'text/cloud-config-archive'],
  [/^#include\s/, 'text/x-include-url'],
  [/^#include-once\s/, 'text/x-include-once-url'],
  [/^## template: *jinja\s/, 'text/jinja2'],
  [/apiVersion"?:\s*["']?node\.eks\.aws\//, NODE_CONFIG],
];

const typeByContent = (text: string): string | undefined =>
  TYPE_BY_CONTENT.find(([pattern]) => pattern.test(text))?.[1];

/** cloud-init goes by the content of a plain or a compressed part. nodeadm does not, so it gets no part that way. */
function withType(part: Part): Part {
  if (part.bytes || !/^(text\/plain|application\/(x-)?(gzip|gunzip|compress))/i.test(part.type)) return part;
  const type = typeByContent(part.body);
  return { ...part, type: type && type !== NODE_CONFIG ? type : 'text/plain' };
}

/** What cloud-init and nodeadm would find in a template's user data. */
export function baseParts(text: string): { parts: Part[]; problems: Problem[] } {
  if (text.trim() === '') return { parts: [], problems: [] };
  const parts = readMultipart(text);
  if (parts) return { parts: parts.map(withType), problems: [] };
  const type = typeByContent(text);
  return type
    ? { parts: [{ type, body: text }], problems: [] }
    : { parts: [], problems: [unreadableBase('a script, a cloud-config, a NodeConfig or MIME multipart')] };
}

/** Whether a part may bring a `runcmd`, itself or through what it includes. */
export const runsCommands = ({ type, body }: Part): boolean => type.includes('x-include') || /\bruncmd\b/.test(body);

export const withoutNames = (parts: Part[]): Part[] => parts.map(({ filename: _, ...part }) => part);

/**
 * cloud-init runs scripts in the order of their file names: `part-001` for a part without one, and `runcmd` for the
 * commands of a cloud-config. Ours get names that come after all of the template's.
 */
export function afterBase(base: Part[], ours: Part[]): Part[] {
  if (base.length === 0) return ours;
  const last = ['runcmd', ...base.flatMap(({ filename }) => filename ?? [])].sort().at(-1);
  const named = ours.map((part, index) => ({
    ...part,
    filename: `${last}.nodeyard-${`${index + 1}`.padStart(3, '0')}`,
  }));
  return [...base, ...named];
}
