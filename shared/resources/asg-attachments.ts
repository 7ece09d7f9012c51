import {
  AttachLoadBalancersCommand,
  AttachLoadBalancerTargetGroupsCommand,
  AutoScalingClient,
  type AutoScalingGroup,
  DetachLoadBalancersCommand,
  DetachLoadBalancerTargetGroupsCommand,
  DisableMetricsCollectionCommand,
  EnableMetricsCollectionCommand,
  ResumeProcessesCommand,
  SuspendProcessesCommand,
} from '@aws-sdk/client-auto-scaling';
import type { SelfManagedUnit } from '../plan/types.ts';
import type { FieldChange } from '../spec/change.ts';
import { batches, diffSets, type SetChange, setFields } from './diff.ts';
import { type Scope, wasWithdrawn } from './scope.ts';

type LiveGroup = Partial<AutoScalingGroup>;
type Call = (client: AutoScalingClient, AutoScalingGroupName: string, items: string[]) => Promise<unknown>;

/** A list on an ASG that has calls of its own. None is made with an empty list, which would mean all. */
interface Attachment {
  path: string;
  diff(scope: Scope, live: LiveGroup, unit: SelfManagedUnit): SetChange;
  add: Call;
  remove: Call;
}

const ITEMS_PER_CALL = 10;
const ALL_METRICS = 'all';

/** AWS adds metrics over time. Nobody lists this one by hand, so it stands for the full set. */
export const hasAllMetrics = (enabled: string[]): boolean => enabled.includes('GroupStandbyCapacity');

const diffBalancers = (scope: Scope, live: string[] = [], wanted: string[] = []): SetChange =>
  diffSets(live, wanted, (balancer) => wasWithdrawn(scope, `balancer ${balancer}`));

export const suspendProcesses: Call = (client, AutoScalingGroupName, ScalingProcesses) =>
  client.send(new SuspendProcessesCommand({ AutoScalingGroupName, ScalingProcesses }));

export const resumeProcesses: Call = (client, AutoScalingGroupName, ScalingProcesses) =>
  client.send(new ResumeProcessesCommand({ AutoScalingGroupName, ScalingProcesses }));

export const suspendedIn = ({ SuspendedProcesses = [] }: LiveGroup): string[] =>
  SuspendedProcesses.flatMap(({ ProcessName }) => ProcessName ?? []);

const ATTACHMENTS: Attachment[] = [
  {
    path: 'SuspendedProcesses',
    diff: (_scope, live, unit) => diffSets(suspendedIn(live), unit.suspendedProcesses),
    add: suspendProcesses,
    remove: resumeProcesses,
  },
  {
    path: 'Metrics',
    diff(_scope, { EnabledMetrics = [] }, { metrics }) {
      const enabled = EnabledMetrics.flatMap(({ Metric }) => Metric ?? []);
      if (metrics !== ALL_METRICS) return diffSets(enabled, metrics);
      return { add: hasAllMetrics(enabled) ? [] : [ALL_METRICS], remove: [] };
    },
    add(client, AutoScalingGroupName, metrics) {
      const Metrics = metrics.includes(ALL_METRICS) ? undefined : metrics;
      return client.send(new EnableMetricsCollectionCommand({ AutoScalingGroupName, Metrics, Granularity: '1Minute' }));
    },
    remove: (client, AutoScalingGroupName, Metrics) =>
      client.send(new DisableMetricsCollectionCommand({ AutoScalingGroupName, Metrics })),
  },
  {
    path: 'TargetGroupARNs',
    diff: (scope, live, { input }) => diffBalancers(scope, live.TargetGroupARNs, input.TargetGroupARNs),
    add: (client, AutoScalingGroupName, TargetGroupARNs) =>
      client.send(new AttachLoadBalancerTargetGroupsCommand({ AutoScalingGroupName, TargetGroupARNs })),
    remove: (client, AutoScalingGroupName, TargetGroupARNs) =>
      client.send(new DetachLoadBalancerTargetGroupsCommand({ AutoScalingGroupName, TargetGroupARNs })),
  },
  {
    path: 'LoadBalancerNames',
    diff: (scope, live, { input }) => diffBalancers(scope, live.LoadBalancerNames, input.LoadBalancerNames),
    add: (client, AutoScalingGroupName, LoadBalancerNames) =>
      client.send(new AttachLoadBalancersCommand({ AutoScalingGroupName, LoadBalancerNames })),
    remove: (client, AutoScalingGroupName, LoadBalancerNames) =>
      client.send(new DetachLoadBalancersCommand({ AutoScalingGroupName, LoadBalancerNames })),
  },
];

export const compareAttachments = (scope: Scope, live: LiveGroup, unit: SelfManagedUnit): FieldChange[] =>
  ATTACHMENTS.flatMap(({ path, diff }) => setFields(path, diff(scope, live, unit)));

export async function updateAttachments(scope: Scope, live: LiveGroup, unit: SelfManagedUnit): Promise<void> {
  const client = scope.aws.client(AutoScalingClient);
  for (const attachment of ATTACHMENTS) {
    const { add, remove } = attachment.diff(scope, live, unit);
    for (const items of batches(add, ITEMS_PER_CALL)) await attachment.add(client, unit.name, items);
    for (const items of batches(remove, ITEMS_PER_CALL)) await attachment.remove(client, unit.name, items);
  }
}

export type Balancers = Record<'TargetGroupARNs' | 'LoadBalancerNames', string[]>;

/** Attaches those that the group lacks, and detaches none. */
export async function attachBalancers({ aws }: Scope, live: LiveGroup, wanted: Balancers): Promise<void> {
  for (const { path, add } of ATTACHMENTS) {
    if (path !== 'TargetGroupARNs' && path !== 'LoadBalancerNames') continue;
    for (const items of batches(diffSets(live[path] ?? [], wanted[path]).add, ITEMS_PER_CALL))
      await add(aws.client(AutoScalingClient), live.AutoScalingGroupName ?? '', items);
  }
}
