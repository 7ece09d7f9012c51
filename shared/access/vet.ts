import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { idOf } from '../plan/names.ts';
import { refuseOversized } from '../spec/api-input.ts';
import type { Caller } from '../spec/caller.ts';
import type { Preview } from '../spec/change.ts';
import { Refusal } from '../spec/errors.ts';
import { type Problem, problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { parseRequest } from '../spec/request/parse.ts';
import { authorize } from './authorize.ts';
import { refuseUnstorable } from './storable.ts';

export interface Vetted {
  id: string;
  spec: Spec;
  warnings: Problem[];
}

/** Every way in checks a request like this before AWS or the table is asked anything: size, form, grant. */
export function vet(
  host: Host,
  caller: Caller,
  action: 'plan' | 'apply' | 'adopt',
  request: unknown,
  options?: { force?: boolean },
): Vetted {
  refuseOversized(request);
  const { spec, problems } = parseRequest(request, host.settings.account);
  if (!spec) throw new Refusal('invalid', problems);
  refuseUnstorable(spec);
  authorize(host, caller, action, spec, options);
  return { id: idOf(spec), spec, warnings: problems };
}

export const withWarnings = (preview: Preview, warnings: Problem[]): Preview => ({
  ...preview,
  problems: [...warnings, ...preview.problems],
});

/** Why a request cannot be served as it stands. What may pass on a retry, and any bug, is thrown again. */
export function lastingProblems(error: unknown): Problem[] {
  if (error instanceof Refusal) return error.problems;
  const failure = classify(error);
  if (!failure || failure.name === 'Transient') throw error;
  return [problem(failure.code, '', [failure.message, failure.nextAction].join(' ').trim())];
}
