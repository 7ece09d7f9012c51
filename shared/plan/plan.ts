import { hasErrors, type Problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { assemble } from './assemble.ts';
import { baseDataOf, withBaseChoices } from './base-template.ts';
import { targetCluster, whyNoCluster } from './cluster.ts';
import type { Draft } from './draft.ts';
import { interfaceLayout } from './efa/layout.ts';
import type { Facts } from './facts.ts';
import { imageQuery } from './image/query.ts';
import { resolveImage } from './image/resolve.ts';
import { describedTypes } from './machines/type-choices.ts';
import { chooseSite } from './network/site.ts';
import { fallbackProblems } from './preflight/fallback-types.ts';
import { regionIsReachable } from './preflight/partition.ts';
import { checkDraft, checkImagedDraft, checkNames } from './preflight/preflight.ts';
import type { PlanContext, Planned } from './types.ts';

/** Each zone's unit finds the same fault in the user data. */
const distinct = (problems: Problem[]): Problem[] => [
  ...new Map(problems.map((one) => [`${one.code} ${one.path} ${one.message}`, one])).values(),
];

/** All that follows from the image. */
function build(draft: Draft): Planned {
  const { spec, types, cluster, context, facts } = draft;
  const image = resolveImage(spec, imageQuery(spec, types, cluster.version, context), facts, cluster.version);
  if ('code' in image) return { problems: [image] };
  const { plan, problems } = assemble({ ...draft, image });
  return { plan, problems: [...checkImagedDraft({ ...draft, image }, plan), ...problems] };
}

/** Pure: the same request, facts and context give the same plan. It goes on past a problem wherever it can. */
export function plan(request: Spec, facts: Facts, context: PlanContext): Planned {
  const unreachable = regionIsReachable(request, context);
  if (unreachable.length > 0) return { problems: unreachable };

  const base = baseDataOf(facts.baseTemplate);
  const spec = withBaseChoices(request, base);
  const cluster = targetCluster(spec, facts.cluster);
  const unknown = checkNames(spec, facts);
  if (!cluster) return { problems: [whyNoCluster(spec, facts.cluster), ...unknown] };
  if (unknown.length > 0) return { problems: unknown };

  const site = chooseSite(spec, facts, context);
  const types = describedTypes(site.typeNames, facts.machines);
  const draft: Draft = { spec, facts, context, cluster, base, site, types, slots: interfaceLayout(spec.efa, types) };
  const problems = [...site.reservation.problems, ...checkDraft(draft)];
  if (types.length === 0) return { problems };

  const built = build(draft);
  const own = [...problems, ...built.problems];
  const all = distinct(hasErrors(own) ? own : [...own, ...fallbackProblems(draft, (other) => build(other).problems)]);
  return hasErrors(all) ? { problems: all } : { plan: built.plan, problems: all };
}
