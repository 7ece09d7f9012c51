import * as z from 'zod';
import { labels } from './labels.ts';
import { arn, printableName } from './names.ts';
import { count, countOrPercent, formatted, seconds, textMap } from './values.ts';
import { updateWindow } from './window.ts';

const nodeCount = count.max(100_000).optional();

export const size = z
  .strictObject({
    min: nodeCount.describe('The fewest nodes. Default: `desired`, or else 1.'),
    desired: nodeCount.describe('The size to start at, after which it belongs to the autoscaler. Default: `min`.'),
    max: nodeCount.describe('The most nodes. Default: `desired`, and at least 1.'),
  })
  .prefault({})
  .transform(({ min, desired, max }): { min: number; desired?: number; max: number } => {
    const lower = min ?? desired ?? Math.min(1, max ?? 1);
    // An unwritten `desired` stays unset, so that a new minimum does not look like a request to resize.
    return { min: lower, ...(desired !== undefined && { desired }), max: max ?? Math.max(desired ?? 0, lower, 1) };
  });

const scalingProcess = z.enum([
  'Launch',
  'Terminate',
  'AddToLoadBalancer',
  'AlarmNotification',
  'AZRebalance',
  'HealthCheck',
  'InstanceRefresh',
  'ReplaceUnhealthy',
  'ScheduledActions',
]);

const metric = formatted(
  'InvalidName',
  /^(Group|WarmPool)[A-Za-z]+$/,
  'a group metric, such as GroupInServiceInstances',
);

const loadBalancer = formatted('InvalidName', /^[A-Za-z0-9][A-Za-z0-9-]{0,31}$/, 'the name of a Classic Load Balancer');

export const autoScalingGroup = z.strictObject({
  targetGroups: z
    .array(arn('elasticloadbalancing', 'targetgroup', 'a target group'))
    .max(50)
    .optional()
    .describe('Target groups to register with, by ARN.'),
  loadBalancers: z.array(loadBalancer).max(50).optional().describe('Classic Load Balancers to register with, by name.'),
  suspendedProcesses: z.array(scalingProcess).optional().describe('Processes to suspend. Default: `AZRebalance`.'),
  metrics: z
    .union([z.boolean(), z.array(metric)])
    .optional()
    .describe('Group metrics to collect: all, or those named.'),
  scaleInProtection: z.boolean().optional().describe('Protects new instances from scale-in.'),
  serviceLinkedRole: arn('iam', 'role', 'a role').optional().describe('The service-linked role to act as, by ARN.'),
  maxInstanceLifetime: seconds.optional().describe('Replaces instances at this age, from `1d` to `365d`.'),
});

const repairOverride = z.strictObject({
  condition: printableName.describe("The monitoring agent's condition, such as `AcceleratedHardwareReady`."),
  reason: printableName.describe('Its reason, such as `NvidiaXID13Error`.'),
  waitMinutes: z
    .int()
    .min(1)
    .describe('How long to wait before the repair. A managed group takes 10 to 120, in steps of 10.'),
  action: z.enum(['Replace', 'Reboot', 'NoAction']).describe('The repair.'),
});

export const nodeRepair = z.union([
  z.boolean(),
  z.strictObject({
    maxUnhealthy: countOrPercent
      .optional()
      .describe('Repair stops above this many sick nodes. Default: above 20% and 2 nodes, or above half and 1 node.'),
    maxParallel: countOrPercent.optional().describe('How many nodes are repaired at once. Default: `10%`.'),
    overrides: z.array(repairOverride).optional().describe('Other repairs for particular faults.'),
  }),
]);

export const update = z.strictObject({
  strategy: z
    .enum(['drain', 'when-empty'])
    .optional()
    .describe('`drain`, the default, evicts pods. `when-empty` taints old nodes and waits for their pods to end.'),
  maxSurge: countOrPercent
    .optional()
    .describe(
      'Extra nodes during a roll, as a count or a percentage. With neither this nor `maxUnavailable`, a roll takes a tenth at a time.',
    ),
  maxUnavailable: countOrPercent.optional().describe('Nodes that may be missing during a roll.'),
  drainTimeout: seconds
    .optional()
    .describe('How long a node may take to drain: seconds, or a duration such as `15m`. Default: 30 minutes.'),
  joinTimeout: seconds
    .optional()
    .describe('How long an instance may take to become a Ready node. Default: 15 minutes, or 25 on Windows.'),
  window: updateWindow.optional().describe('When an automatic upgrade may take nodes. Default: at any time.'),
});

const hints = z.strictObject({
  labels: labels.optional().describe('Labels that nodes will have without the request setting them.'),
  resources: textMap.optional().describe('Quantities by resource name, over those derived from the instance type.'),
});

export const autoscaler = z.strictObject({
  enabled: z.boolean().optional().describe("Cluster Autoscaler's discovery tags and hints. Default: `true`."),
  hints: hints.optional().describe('Extra hints for scaling from zero.'),
  labelsAsTags: z.boolean().optional().describe('Copies the labels to tags, made legal for AWS.'),
});
