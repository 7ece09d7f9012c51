import { toDotPath } from 'zod/v4/core';
import { API_LIMITS } from '../../api-limits.ts';
import { type Problem, problem } from '../../problem.ts';

export const MOST_PROBLEMS = 100;

const tooLarge = (): Problem =>
  problem(
    'RequestTooLarge',
    '',
    `The request is larger than ${API_LIMITS.requestBytes / 1024} KB as JSON. Put large files in the image, or download them at boot.`,
  );

const tooDeep = (path: PropertyKey[]): Problem =>
  problem(
    'RequestTooDeep',
    toDotPath(path.slice(0, 2)),
    `This nests more than ${API_LIMITS.nesting} levels deep. Look for a YAML alias that refers to itself.`,
  );

const bytesOf = (scalar: unknown): number =>
  typeof scalar === 'string' ? Buffer.byteLength(scalar) + 2 : String(scalar).length;

/** Stops at the first limit that is passed, so a cycle or a blow-up of YAML aliases costs no more than the limit. */
export function exceededLimit(request: unknown): Problem | undefined {
  let bytes = 0;
  const path: PropertyKey[] = [];

  function visit(value: unknown): Problem | undefined {
    const isScalar = typeof value !== 'object' || value === null;
    bytes += isScalar ? bytesOf(value) : 1;
    if (bytes > API_LIMITS.requestBytes) return tooLarge();
    if (isScalar) return undefined;
    if (path.length >= API_LIMITS.nesting) return tooDeep(path);

    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      bytes += typeof key === 'string' ? bytesOf(key) + 2 : 1;
      path.push(key);
      const exceeded = visit(child);
      if (exceeded) return exceeded;
      path.pop();
    }
    return undefined;
  }

  return visit(request);
}
