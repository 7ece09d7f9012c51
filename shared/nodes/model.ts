import type { DrainProgress } from '../kube/types.ts';
import type { NodePolicy, Size } from '../plan/types.ts';
import { sum } from '../spec/sum.ts';
import type { Ledger } from '../store/ledger.ts';

export interface RepairOrder {
  action: 'Reboot' | 'Replace';
  /** How far it may go for now. `cordon` is for a fault that should take no new pods while its repair waits. */
  may: 'nothing' | 'cordon' | 'repair';
  isFatal: boolean;
}

/** What the nodes are to become. */
export interface Goal {
  /**
   * `halt` begins nothing, and undoes cordons and the surge. `vacate` empties every unit, but keeps its wanted size.
   * `heal` takes only the nodes that AWS is taking or that are sick, and moves no size.
   */
  mode: 'converge' | 'halt' | 'vacate' | 'heal';
  /** For `heal`, by sick instance. `batch` is how many are repaired at once. */
  repairs?: Record<string, RepairOrder>;
  /** The bounds of the units that the plan wants, by name. `zone` is of a unit that its zone's reservation slots limit. */
  planned: Record<
    string,
    Pick<Size, 'min' | 'max'> & { hasMixedWeights?: boolean; zone?: { name: string; slots: number } }
  >;
  /** The units to drain and delete. A unit that is in neither list is left as it is. */
  leaving: string[];
  policy: Omit<NodePolicy, 'shortageSeconds'>;
  /** How many nodes drain at once when they are not being replaced. */
  batch: number;
  /** The reservation slots that the group can hold, where it may launch nowhere else. */
  slots?: number;
  /** The instances in zones that the plan does without. Their slots count only until they go, so they go last. */
  inOtherZones?: string[];
  /** By how much the requests under way lower the group's size. */
  shrink?: number;
  /** The most extra nodes that AWS has been found to launch. */
  room?: number;
  force?: boolean;
  /** Force was given for one node, and holds for no roll or shrink that goes on beside it. */
  forcesNamed?: boolean;
  /** Only the nodes in hand go, and those that the operator has named. */
  isPaused?: boolean;
  /**
   * An automatic upgrade is outside its window, or frozen. `closing` adds no surge and takes no node without one, and `closed`
   * also begins no drain. What others ask for goes on.
   */
  hold?: 'closing' | 'closed';
  /** A replacement stands in for a roll, so the successors grow a batch at a time, as the old nodes go. */
  isStepwise?: boolean;
  /** A halt has found that its surplus will not drain, and takes it into the size. */
  keepsSurplus?: boolean;
}

/** An instance with its Kubernetes node. Sizes count in weights, which are 1 unless the request sets them. */
export interface ObservedNode {
  instanceId: string;
  zone: string;
  weight: number;
  inService: boolean;
  isProtected: boolean;
  /**
   * `usable` is Ready, with the devices that the request requires. A node that is `unusable` may run pods all the same,
   * as when only the control plane is out of reach. One that is `broken` was NotReady on a good template before this work,
   * or is being repaired.
   */
  health: 'unregistered' | 'unusable' | 'broken' | 'usable';
  isReady?: boolean;
  outdated: boolean;
  /** It has come since the group was last at rest. */
  isRecent: boolean;
  /** The pipeline has cordoned or tainted it. */
  isCordoned: boolean;
  bootId?: string;
  /** Known once an `inspect` or a `drain` of this poll has looked. */
  pods?: DrainProgress;
  drain?: DrainProgress;
  purchase?: 'reserved' | 'on-demand' | 'spot';
}

export interface ObservedUnit<Node extends ObservedNode = ObservedNode> {
  name: string;
  key: string;
  isManaged: boolean;
  hasServed: boolean;
  size: Size;
  /** How much of its size is to be On-Demand, where the rest is Spot. */
  onDemand?: { base: number; percentage: number };
  /** Without the instances that are in Standby or shutting down. The latter still hold their reservation slots. */
  nodes: Node[];
  shuttingDown: string[];
  /** Those of them that a hook keeps running. */
  held?: Node[];
  /** `updating`: EKS is at work on it. `unsettled`: it takes no change of size yet, or this read of it is stale. */
  state: 'steady' | 'updating' | 'unsettled' | 'deleting';
  /** EKS has to roll it. */
  needsUpdate?: boolean;
  cannotLaunch?: boolean;
  /** The read may lack an outdated node. */
  mayHideNodes?: boolean;
}

export interface Observed {
  units: ObservedUnit[];
  /** Nothing is known about any node. */
  isClusterUnreachable?: boolean;
}

export type NodeAction =
  | { type: 'uncordon' | 'inspect' | 'reboot' | 'heartbeat' | 'release'; instanceId: string }
  /** Without `evicts`, the node is only tainted, and its pods are only counted. */
  | { type: 'cordon' | 'drain'; instanceId: string; evicts: boolean };

export type UnitAction = { unit: string } & (
  | { type: 'protect' | 'unprotect'; instanceIds: string[] }
  | { type: 'bound'; min: number; max: number }
  /** `grow` raises the desired size to at least this, and `cut` sets it. */
  | { type: 'grow' | 'cut'; desired: number }
  | { type: 'terminate'; instanceId: string; decrement: number }
  /** `hide` takes it from the autoscaler, which would answer each eviction with one more node to drain. */
  | { type: 'hide' | 'update' | 'delete' }
);

export type Action = NodeAction | UnitAction;

export interface Decision {
  actions: Action[];
  /** To be stored before the actions, but after `uncordon` and `unprotect`, whose entries it drops. */
  ledger: Ledger;
  /** `again` wants another decision as soon as the actions have told what is on the nodes. */
  next: 'again' | 'replacing' | 'waiting' | 'paused' | 'deferred' | 'done' | 'drain-blocked' | 'cluster-unreachable';
  /** The nodes that are waited for to empty, those whose time has run out first. */
  draining: ObservedNode[];
}

export const weightOf = (nodes: { weight: number }[]): number => sum(nodes.map(({ weight }) => weight));

/** Whether an ASG of this desired size would end one of these nodes. */
export function exceeds(nodes: ObservedNode[], desired: number): boolean {
  const excess = weightOf(nodes) - desired;
  return nodes.some(({ weight }) => weight <= excess);
}

export const nodesOf = <Node extends ObservedNode>(units: { nodes: Node[] }[]): Node[] =>
  units.flatMap(({ nodes }) => nodes);

export const heldIn = <Node extends ObservedNode>(units: { held?: Node[] }[]): Node[] =>
  units.flatMap(({ held = [] }) => held);

export const isUsable = ({ health }: ObservedNode): boolean => health === 'usable';

export const idsOf = (nodes: ObservedNode[]): string[] => nodes.map(({ instanceId }) => instanceId);

export const listedIn = ({ units }: Observed): Set<string> =>
  new Set(units.flatMap(({ nodes, shuttingDown }) => [...idsOf(nodes), ...shuttingDown]));
