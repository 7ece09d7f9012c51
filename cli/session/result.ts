import type { MemberOutcome } from '../../shared/spec/api-fleet.ts';
import type { Change } from '../../shared/spec/change.ts';
import type { Problem } from '../../shared/spec/problem.ts';
import type { GroupStatus, TimelineEntry } from '../../shared/spec/status.ts';

export const EXIT = { done: 0, failed: 1, refused: 2, changes: 3, interrupted: 130 } as const;

/** A member of `groups` in the `--json` document. */
export interface GroupReport extends Partial<GroupStatus> {
  name: string;
  state: GroupStatus['state'];
  nodes: GroupStatus['nodes'];
  problems: Problem[];
  changes: Change[];
  needsConsent?: string[];
  installSteps?: string[];
  /** Applying it would do nothing. */
  unchanged?: boolean;
  /** In its fleet. */
  outcome?: MemberOutcome;
  timeline?: TimelineEntry[];
  request?: unknown;
}

export interface Result {
  exit: (typeof EXIT)[keyof typeof EXIT];
  problems?: Problem[];
  groups?: GroupReport[];
  /** The command's own members of the `--json` document. */
  more?: object;
}

export const reportOf = (status: GroupStatus, changes: Change[] = []): GroupReport => ({ ...status, changes });

/** A group that the pipeline has no record of. */
export const unrecorded = (name: string, problems: Problem[], id?: string): GroupReport => ({
  id,
  name,
  state: 'Pending',
  nodes: { ready: 0, desired: 0 },
  changes: [],
  problems,
});
