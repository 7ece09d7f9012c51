import { authorize } from '../access/authorize.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { idOf } from '../plan/names.ts';
import { memberAws } from '../runs/run.ts';
import type { Caller } from '../spec/caller.ts';
import type { Preview } from '../spec/change.ts';
import { problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import { assess } from './assess.ts';
import { withSpec } from './intake/wishes.ts';
import { compare } from './preview/compare.ts';
import { observeLive } from './units.ts';

/** What a run would do with the record as it stands. It only reads. */
export async function previewRecord(host: Host, record: GroupRecord, showUserData = false): Promise<Preview> {
  const aws = memberAws(host, record, 'read');
  const blank = {
    id: record.id,
    name: record.desired.spec.name,
    changes: [],
    needsConsent: [],
    nodes: record.status.nodes,
  };
  try {
    const live = await observeLive(aws, record);
    const { plan, problems } = await assess(aws, record, live);
    if (!plan) return { ...blank, problems };
    const { changes, needsConsent, desired } = await compare(aws, record, plan, live, showUserData);
    const installSteps = plan.installSteps.length > 0 ? plan.installSteps : undefined;
    return {
      ...blank,
      changes,
      needsConsent,
      problems,
      nodes: { ready: record.status.nodes.ready, desired },
      installSteps,
    };
  } catch (error) {
    const failure = classify(error);
    if (!failure || failure.name === 'Transient') throw failure ?? error;
    const message = [failure.message, failure.nextAction].filter(Boolean).join(' ');
    return { ...blank, problems: [problem(failure.code, failure.code === 'NameTaken' ? 'name' : '', message)] };
  }
}

export async function previewGroup(
  host: Host,
  spec: Spec,
  { caller, showUserData }: { caller: Caller; showUserData?: boolean },
): Promise<Preview> {
  authorize(host, caller, 'plan', spec);
  return previewRecord(host, withSpec(await getGroup(host, idOf(spec)), spec), showUserData);
}
