import type { Run } from '../runs/run.ts';
import { warning } from '../spec/problem.ts';
import type { Cause } from '../spec/status.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';

const CODE = 'ChangeNotMade';

export const followsSpec = ({ problems }: GroupRecord): boolean => problems.every(({ code }) => code !== CODE);

/**
 * The fields that leave the group on an earlier plan than its spec's, so that a `scale` or a wake does not try the
 * failed change again. The warning stays until a new plan is made. Nothing, if there is no such plan.
 */
export async function setBack(
  { host, record }: Run,
  planId: string | undefined,
  cause: Cause,
): Promise<Partial<GroupRecord> | undefined> {
  const plan = await loadPlan(host, record.id, planId);
  if (!plan) return undefined;
  const message = `A change failed with ${cause.code}, so the group runs its earlier plan. Repeat it, or take it back.`;
  const problems = [...record.problems.filter(({ code }) => code !== CODE), warning(CODE, '', message)];
  return { planId, replan: undefined, pins: plan.pins, upgradeTo: undefined, recycle: [], problems };
}
