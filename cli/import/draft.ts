import type { Problem } from '../../shared/spec/problem.ts';
import { nodeGroupSchema } from '../../shared/spec/request/node-group.ts';
import { collecting, type Field } from '../input/field.ts';
import type { ClusterOutline, Input, InputGroup, InputOptions } from '../input/group.ts';
import type { Origins } from '../input/origins.ts';

type Tree = Record<string, unknown>;

/** A request in the making. It remembers where each value came from. Paths are dotted, as `volumes.root.size`. */
export class Draft {
  readonly problems: Problem[] = [];
  readonly notes: Problem[] = [];
  /** The group in the user's file, and the whole document around it. */
  readonly group: Field;
  readonly document: Field;
  readonly options: InputOptions;
  zonesFrom: InputGroup['zonesFrom'];
  private readonly request: Tree = { apiVersion: 'nodeyard/v1', kind: 'NodeGroup' };
  private readonly origins: Origins;

  constructor(group: Field, document: Field, options: InputOptions) {
    this.group = group;
    this.document = document;
    this.options = options;
    this.origins = new Map([['', group]]);
  }

  get(path: string): unknown {
    return path.split('.').reduce<unknown>((tree, key) => (tree as Tree | undefined)?.[key], this.request);
  }

  /** Nothing, and an empty list or map, are not written. */
  set(path: string, value: unknown, from?: Field): void {
    if (from) this.origins.set(path, from);
    if (value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0)) return;
    const keys = path.split('.');
    const last = keys.pop() ?? '';
    let tree = this.request;
    for (const key of keys) {
      tree[key] ??= {};
      tree = tree[key] as Tree;
    }
    tree[last] = value;
  }

  /** Takes a value out, and with it each map that it leaves empty. */
  remove(path: string): void {
    const keys = path.split('.');
    const last = keys.pop() ?? '';
    const parent = (keys.length > 0 ? this.get(keys.join('.')) : this.request) as Tree | undefined;
    if (!parent) return;
    delete parent[last];
    if (keys.length > 0 && Object.keys(parent).length === 0) this.remove(keys.join('.'));
  }

  /** For a format's defaults: leaves alone what the file said. */
  fill(path: string, value: unknown, from?: Field): void {
    if (this.get(path) === undefined) this.set(path, value, from);
  }

  append(path: string, value: unknown, from: Field): void {
    const list = (this.get(path) ?? []) as unknown[];
    if (list.includes(value) && !path.startsWith('userData')) return;
    this.set(path, [...list, value], this.origins.has(path) ? undefined : from);
    this.origins.set(`${path}[${list.length}]`, from);
  }

  /** Sets one key of a map such as `tags`, whose keys may hold dots. */
  put(path: string, key: string, value: unknown, from: Field): void {
    this.set(path, { ...(this.get(path) as Tree | undefined), [key]: value });
    this.origins.set(`${path}.${key}`, from);
  }

  note(from: Field, code: string, message: string): void {
    this.notes.push(from.problem(code, message, 'warning'));
  }

  finish(): InputGroup {
    const fields = Object.keys(nodeGroupSchema.shape).filter((key) => key in this.request);
    const request = Object.fromEntries(fields.map((key) => [key, this.request[key]]));
    return { request, origins: this.origins, imported: true, zonesFrom: this.zonesFrom, problems: this.problems };
  }
}

/** Gathers a document's drafts. Each note is given once, as is the list of what belongs to the cluster. */
export function inputOf(drafts: Draft[], document: Field, outside: string[], outlineOf: () => ClusterOutline): Input {
  const notes = new Map<string, Problem>();
  for (const note of drafts.flatMap((draft) => draft.notes))
    if (!notes.has(note.message)) notes.set(note.message, note);
  const message = `These belong to the cluster, not to its node groups, and are outside this tool: ${outside.join(', ')}.`;
  const cluster = outside.length > 0 ? [document.problem('OutsideThisTool', message, 'warning')] : [];
  // The cluster's settings are outside this tool, so a fault in them refuses nothing.
  const outline = collecting([], outlineOf);
  return { groups: drafts.map((draft) => ({ ...draft.finish(), outline })), problems: [...cluster, ...notes.values()] };
}

/** The paths of a map's fields, but for those that the importer reads. */
export const otherFields = (field: Field | undefined, read: string[]): string[] =>
  (field?.entries() ?? []).filter(([key]) => !read.includes(key)).map(([, { path }]) => path);
