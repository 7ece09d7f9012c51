import { type Problem, problem, warning } from '../../spec/problem.ts';
import type { Draft, ImagedDraft } from '../draft.ts';
import type { Lookup } from '../facts.ts';
import { nameOf } from '../machines/hardware.ts';
import type { Plan } from '../types.ts';

export type Rule = (draft: Draft) => Problem[];

/** A rule that needs the image, or what was built from it. */
export type PlanRule = (draft: ImagedDraft, plan: Plan) => Problem[];

export const unchecked = (path: string, what: string, action: string): Problem =>
  warning('CheckSkipped', path, `Could not check ${what}: the pipeline may not call ${action}.`);

/** The problem with something that the request refers to, if it was not found or could not be looked for. */
export function mustExist(
  lookup: Lookup<unknown> | undefined,
  { code, path, what, action }: { code: string; path: string; what: string; action: string },
): Problem[] {
  if (lookup === 'missing') return [problem(code, path, `Cannot find ${what} in this account and region.`)];
  return lookup === 'unchecked' ? [unchecked(path, what, action)] : [];
}

/** The field that brought this type into the group. */
export function typePath({ spec }: Pick<Draft, 'spec'>, name: string): string {
  if (spec.instanceTypes.includes(name)) return `instanceTypes[${spec.instanceTypes.indexOf(name)}]`;
  const index = spec.capacity.fallback?.instanceTypes?.indexOf(name) ?? -1;
  return index < 0 ? 'instanceRequirements' : `capacity.fallback.instanceTypes[${index}]`;
}

type TypeFacts = Draft['types'][number];

/** A problem for each type of which `complain` has something to say. Fallback types must pass too. */
export function eachType(
  draft: Draft,
  code: string,
  complain: (type: TypeFacts) => string | false | undefined,
  report = problem,
): Problem[] {
  const fallback = (draft.spec.capacity.fallback?.instanceTypes ?? []).flatMap(
    (name) => draft.facts.machines.types[name] ?? [],
  );
  return [...new Set([...draft.types, ...fallback])].flatMap((type) => {
    const complaint = complain(type);
    return complaint ? [report(code, typePath(draft, nameOf(type)), `${nameOf(type)} ${complaint}`)] : [];
  });
}

/** A live group's size is the autoscaler's, so a shortage must not block a change that launches nothing. */
export const shortage = ({ context }: Draft): typeof problem => (context.held.length > 0 ? warning : problem);

/**
 * How to report what would keep a new node from working. A guess is a warning. So is a certainty about something that
 * the group already runs with, which must not block a change that launches nothing, such as a shrink.
 */
export const launchBlocker = (
  { context }: Draft,
  { certain = true, isAsBefore = false }: { certain?: boolean; isAsBefore?: boolean },
): typeof problem => (certain && !(isAsBefore && context.running.length > 0) ? problem : warning);
