import type { Caller } from '../../spec/caller.ts';
import type { Preview, Taking } from '../../spec/change.ts';
import type { GroupStatus } from '../../spec/status.ts';
import type { RequestRecord } from '../../store/group-record.ts';

/** The envelope of a request. */
export interface Submission {
  caller: Caller;
  correlationId: string;
  /** The fleet that is to be told when the request's run ends. */
  fleetId?: string;
  /** The group may shrink or be replaced. */
  consent?: boolean;
  /** Neither a disruption budget nor an unreachable cluster stops a node's removal. */
  force?: boolean;
  /** Nothing is recorded, and the answer holds the plan. */
  dryRun?: boolean;
  /** The nodes that a reviewed plan took. One that takes more is refused. */
  reviewed?: Taking;
  ifGeneration?: number;
  idempotencyKey?: string;
  /** When an event was sent, or a fleet ordered. One that was sent before the newest request is ignored. */
  sentAt?: number;
  /** The latest that it may have been sent, since events carry whole seconds. */
  sentBy?: number;
  /** A group that has ever existed is left as it is. */
  createOnly?: boolean;
  /** Nothing is checked now, and the run waits until then for the account's role and its cluster. */
  waitUntil?: number;
  /** Who had the group vended. The pipeline is the caller then, but this one's cap on cost holds. */
  vendedBy?: { caller: Caller; blueprint: string };
  automatic?: RequestRecord['automatic'];
}

export interface Accepted {
  outcome: 'accepted' | 'unchanged' | 'planned';
  status: GroupStatus;
  preview?: Preview;
}
