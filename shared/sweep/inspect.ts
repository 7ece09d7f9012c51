import { pinnedImageWarnings } from '../aws/discover/images.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { scopeFor } from '../group/inventory.ts';
import { compare } from '../group/preview/compare.ts';
import { readGroup } from '../group/reading.ts';
import { stateOf } from '../group/status.ts';
import { whyBeyondRepair } from '../group/units.ts';
import { nodeWarnings } from '../nodes/report.ts';
import { hookWarnings, NO_DRAIN_HOOK } from '../resources/drain-hook.ts';
import { memberAws } from '../runs/run.ts';
import type { Change } from '../spec/change.ts';
import { type Problem, warning } from '../spec/problem.ts';
import { loadPlan, renewPlans, saveNodes } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { isAtRestSince } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { emptyLedger } from '../store/ledger.ts';

function driftOf({ kind, name, action, fields = [] }: Change): Problem {
  const paths = [...new Set(fields.map(({ path }) => path))].slice(0, 8).join(', ');
  const what = action === 'create' ? 'is missing' : `differs from the request${paths && ` in ${paths}`}`;
  return warning('Drift', '', `The ${kind} ${name} ${what}. Apply the request again to restore it.`);
}

async function findings(host: Host, record: GroupRecord): Promise<Partial<GroupRecord['status']>> {
  const aws = memberAws(host, record, 'read');
  const { planId, lastGoodPlanId } = record.inventory;
  const plan = await loadPlan(host, record, lastGoodPlanId);
  const { status: found, nodes, observed } = await readGroup(host, record);
  if (!observed.unreachable) await saveNodes(host, record.id, nodes);
  // After a failed change, what is live is meant to differ from the last good plan, and the cause says so.
  if (!plan || planId !== lastGoodPlanId || stateOf(record) === 'Degraded') return found;

  const { changes } = await compare(
    aws,
    record,
    plan,
    observed.units.map(({ live }) => live),
  );
  const lasting = record.status.drift.filter(({ code }) => code === 'ZonesChanged');
  return {
    ...found,
    drift: [
      ...lasting,
      ...(await pinnedImageWarnings(aws, plan.pins)),
      ...(await Promise.all(observed.units.map(({ live }) => whyBeyondRepair(scopeFor(aws, record), live)))).flatMap(
        (damage) => damage ?? [],
      ),
      ...nodeWarnings(observed, emptyLedger()),
      ...(record.status.problems.some(({ code }) => code === NO_DRAIN_HOOK) || host.settings.isLocal
        ? []
        : await hookWarnings(
            scopeFor(aws, record),
            plan,
            observed.units.map(({ live }) => live),
          )),
      ...changes.filter(({ action }) => action !== 'none').map(driftOf),
    ],
  };
}

/** Brings a resting group's status up to date, and tells whether it has drifted. It changes nothing in AWS. */
export async function inspectGroup(host: Host, record: GroupRecord): Promise<boolean> {
  await renewPlans(host, record.id);
  const found = await findings(host, record).catch((error) => {
    const failure = classify(error);
    // A relay that is waking is no skipped work: this very call has woken it.
    if (failure?.code === 'ClusterBusy') return {};
    if (!failure || failure.name === 'Transient') throw error;
    return { drift: [warning(failure.code, '', failure.message)] };
  });
  const stored = await updateGroup(host, record.id, (newest) =>
    newest && isAtRestSince(record, newest) ? { ...newest, status: { ...newest.status, ...found } } : undefined,
  );
  return Boolean(
    stored?.status.drift.some(
      ({ code }) => code !== 'ZonesChanged' && code !== 'InstanceInStandby' && code !== 'PinnedImageExpiring',
    ),
  );
}
