import * as z from 'zod';
import { envelopeSchema } from './events-in.ts';

const awsEvent = <Type extends string, Detail extends z.ZodRawShape>(source: string, type: Type, detail: Detail) =>
  envelopeSchema.extend({
    source: z.literal(source),
    'detail-type': z.literal(type),
    region: z.string(),
    detail: z.looseObject(detail),
  });

/** The ARN in `resources` has no account, so only `detail` is read. */
const ofInstance = { 'instance-id': z.string() };

export const spotWarningSchema = awsEvent('aws.ec2', 'EC2 Spot Instance Interruption Warning', ofInstance);

export const rebalanceRecommendationSchema = awsEvent('aws.ec2', 'EC2 Instance Rebalance Recommendation', ofInstance);

export const lifecycleActionSchema = awsEvent('aws.autoscaling', 'EC2 Instance-terminate Lifecycle Action', {
  AutoScalingGroupName: z.string(),
  LifecycleHookName: z.string(),
  EC2InstanceId: z.string(),
  NotificationMetadata: z.string().optional().describe("Of nodeyard's hook: the installation and the group's id."),
});

export const scheduledChangeSchema = awsEvent('aws.health', 'AWS Health Event', {
  eventTypeCode: z.string(),
  statusCode: z.string().optional(),
  startTime: z.string(),
  affectedEntities: z.array(z.looseObject({ entityValue: z.string() })).optional(),
});

export const nodeEventSchema = z.discriminatedUnion('detail-type', [
  spotWarningSchema,
  rebalanceRecommendationSchema,
  lifecycleActionSchema,
  scheduledChangeSchema,
]);
export type NodeEvent = z.infer<typeof nodeEventSchema>;
