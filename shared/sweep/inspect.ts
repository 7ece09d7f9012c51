import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { scopeFor } from '../group/inventory.ts';
import { compare } from '../group/preview/compare.ts';
import { annotateNodes } from '../nodes/annotations.ts';
import { nodeStatuses } from '../nodes/report.ts';
import { survey } from '../nodes/survey.ts';
import { memberAws } from '../runs/run.ts';
import type { Change } from '../spec/change.ts';
import { type Problem, warning } from '../spec/problem.ts';
import { loadNodes, loadPlan, renewPlans, saveNodes } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { readiness } from './readiness.ts';

function driftOf({ kind, name, action, fields = [] }: Change): Problem {
  const paths = [...new Set(fields.map(({ path }) => path))].slice(0, 8).join(', ');
  const what = action === 'create' ? 'is missing' : `differs from the request${paths && ` in ${paths}`}`;
  return warning('Drift', '', `The ${kind} ${name} ${what}. Apply the request again to restore it.`);
}

async function findings(host: Host, record: GroupRecord): Promise<Partial<GroupRecord>> {
  const aws = memberAws(host, record, 'read');
  const plan = await loadPlan(host, record.id, record.provenPlanId);
  const surveyed = await survey(scopeFor(aws, record, plan), record, { plan });
  const state = readiness(record, surveyed, await loadNodes(host, record.id));
  if (!surveyed.blind) await saveNodes(host, record.id, nodeStatuses(surveyed));
  // After a failed change, what is live is meant to differ from the proven plan, and the cause says so.
  if (!plan || record.planId !== record.provenPlanId || record.state === 'Degraded') return state;
  const { changes } = await compare(
    aws,
    record,
    plan,
    surveyed.units.map(({ live }) => live),
    false,
  );
  return { ...state, drift: changes.filter(({ action }) => action !== 'none').map(driftOf) };
}

/** Brings a resting group's status up to date, and tells whether it has drifted. It changes nothing in AWS. */
export async function inspectGroup(host: Host, record: GroupRecord): Promise<boolean> {
  await renewPlans(host, record.id);
  const found = await findings(host, record).catch((error): Partial<GroupRecord> => {
    const failure = classify(error);
    if (!failure) throw error;
    return failure.name === 'Transient' ? {} : { drift: [warning(failure.code, '', failure.message)] };
  });
  const isUntouched = (newest?: GroupRecord): newest is GroupRecord =>
    newest?.generation === record.generation && !newest.owner;
  const stored = await updateGroup(host, record.id, (newest) =>
    isUntouched(newest) ? { ...newest, ...found } : undefined,
  );
  return Boolean(stored?.drift.length);
}

/** For nodes that the autoscaler has added since the last run. */
export async function annotateLatecomers(host: Host, record: GroupRecord): Promise<void> {
  const surveyed = await survey(scopeFor(memberAws(host, record, 'write'), record), record);
  await annotateNodes(surveyed, record);
}
