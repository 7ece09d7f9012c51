import { Composer, isAlias, isMap, isScalar, isSeq, LineCounter, type ParsedNode, type YAMLMap } from 'yaml';
import { Refusal } from '../../shared/spec/errors.ts';
import { type Problem, problem } from '../../shared/spec/problem.ts';
import { MOST_PROBLEMS } from '../../shared/spec/request/checking/limits.ts';
import { childPath } from './field.ts';
import { MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_EXPANDED_MIB, TOO_DEEP } from './limits.ts';
import { pastingAdvice, startsLikePasted } from './pasted-text.ts';
import { duplicateMessage, fileRefusal, isNull, nodeOf, type Scalar, type SourceNode } from './source-node.ts';
import { unexpandedMessage, variableIn } from './variables.ts';
import { yamlTokens } from './yaml-tokens.ts';

const BYTES_PER_VALUE = 8;

interface Reading {
  file: string;
  lines: LineCounter;
  anchors: Map<string, { node: SourceNode; bytes: number; height: number }>;
  /** The size so far, with aliases written out. */
  bytes: number;
  deepest: number;
  /** Faults that the reading can go on after. */
  slips: Problem[];
}

const lineAt = (reading: Reading, node: ParsedNode): number => reading.lines.linePos(node.range[0]).line;

function count(reading: Reading, bytes: number, depth: number, line: number): void {
  reading.bytes += bytes;
  reading.deepest = Math.max(reading.deepest, depth);
  if (depth > MAX_DEPTH) throw fileRefusal(reading.file, 'TooDeep', TOO_DEEP, line);
  if (reading.bytes > MAX_EXPANDED_BYTES) {
    if (reading.anchors.size === 0) {
      throw fileRefusal(reading.file, 'FileTooLarge', 'The file holds too many values. Split it.', line);
    }
    const message = `With its aliases written out, the file passes the limit of ${MAX_EXPANDED_MIB} MiB.`;
    throw fileRefusal(reading.file, 'TooManyAliases', message, line);
  }
}

function readMap(reading: Reading, map: YAMLMap.Parsed, path: string, depth: number): Map<string, SourceNode> {
  const entries = new Map<string, SourceNode>();
  const merged: SourceNode[] = [];
  for (const pair of map.items) {
    const key = readNode(reading, pair.key, path, depth + 1);
    if (key.kind !== 'scalar') {
      const message = 'A key must be plain text. If this is a {{ template }}, render the file first.';
      throw fileRefusal(reading.file, 'UnreadableFile', message, key.line);
    }
    const value = readNode(reading, pair.value, childPath(path, key.text), depth + 1);
    if (key.text === '<<') {
      merged.push(...(value.kind === 'list' ? value.items : [value]));
      continue;
    }
    if (entries.has(key.text)) {
      const hint = depth === 0 && key.text === 'apiVersion' ? ' If a new document starts here, put --- before it.' : '';
      const duplicate = problem('DuplicateKey', childPath(path, key.text), duplicateMessage(key.text, entries) + hint);
      reading.slips.push({ ...duplicate, file: reading.file, line: key.line });
    }
    entries.set(key.text, { ...value, line: key.line });
  }
  for (const base of merged) {
    if (base.kind !== 'map') throw fileRefusal(reading.file, 'UnreadableFile', '<< can merge only maps.', base.line);
    for (const [key, value] of base.entries) if (!entries.has(key)) entries.set(key, value);
  }
  return entries;
}

function readContent(reading: Reading, node: ParsedNode, path: string, depth: number): SourceNode {
  const line = lineAt(reading, node);
  count(reading, BYTES_PER_VALUE + (isScalar(node) ? node.source.length : 0), depth, line);
  if (isScalar(node) && node.type === 'PLAIN' && startsLikePasted(node.source)) {
    const pasted = problem('UnreadableFile', path, pastingAdvice(node.source) ?? '');
    reading.slips.push({ ...pasted, file: reading.file, line });
  }
  if (isScalar(node)) return { kind: 'scalar', value: node.value as Scalar, text: node.source, line };
  if (isMap(node)) return { kind: 'map', entries: readMap(reading, node, path, depth), line };
  if (isSeq(node)) {
    const items = node.items.map((item, index) => readNode(reading, item, childPath(path, index), depth + 1));
    return { kind: 'list', items, line };
  }
  const anchored = reading.anchors.get(node.source);
  if (!anchored) {
    const message = `*${node.source} needs an anchor &${node.source} before it. If it is meant as text, quote it.`;
    throw fileRefusal(reading.file, 'UnreadableFile', message, line);
  }
  count(reading, anchored.bytes, depth + anchored.height, line);
  return anchored.node;
}

function readNode(reading: Reading, node: ParsedNode | null, path: string, depth: number): SourceNode {
  if (!node) return nodeOf(null);
  if (isAlias(node) || !node.anchor) return readContent(reading, node, path, depth);
  const { bytes, deepest } = reading;
  reading.deepest = depth;
  const content = readContent(reading, node, path, depth);
  reading.anchors.set(node.anchor, { node: content, bytes: reading.bytes - bytes, height: reading.deepest - depth });
  reading.deepest = Math.max(deepest, reading.deepest);
  return content;
}

/** Reads YAML or JSON one document at a time, so that a caller can stop at a limit. Empty documents are skipped. */
export function* readYaml(file: string, text: string): Generator<SourceNode> {
  const lines = new LineCounter();
  const reading: Reading = { file, lines, anchors: new Map(), bytes: 0, deepest: 0, slips: [] };
  // The library's own check for duplicate keys takes quadratic time, and does not name the key.
  const composer = new Composer({ uniqueKeys: false, schema: 'core', resolveKnownTags: false });

  for (const document of composer.compose(yamlTokens(file, text, lines))) {
    const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
    if (error) {
      const { line } = lines.linePos(error.pos[0]);
      const written = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]);
      const variable = variableIn(written);
      if (variable) throw fileRefusal(file, 'UnexpandedVariable', unexpandedMessage(variable), line);
      // A line of `//` is text to YAML, so the error shows on a later one.
      const comment = /^\s*\/[/*]/m.test(text.slice(0, lines.lineStarts[line]));
      const otherwise = comment ? 'Comments start with #, not with //.' : 'Check indentation, quotes and brackets.';
      const advice = pastingAdvice(written) ?? otherwise;
      throw fileRefusal(file, 'UnreadableFile', `This is not valid YAML: ${error.message}. ${advice}`, line);
    }
    reading.anchors.clear();
    const root = readNode(reading, document.contents, '', 0);
    if (!isNull(root)) yield root;
  }
  if (reading.slips.length > 0) throw new Refusal('invalid', reading.slips.slice(0, MOST_PROBLEMS));
}
