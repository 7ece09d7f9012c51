import { DescribeRuleCommand, ListRuleNamesByTargetCommand } from '@aws-sdk/client-eventbridge';
import { fail } from './aws-error.ts';
import { forwardsEvents } from './notices.ts';
import { operation, type Service } from './service.ts';

const NODE_RULE = 'nodeyard-forwarding-NodeRule';
const FORWARDED = [
  'EC2 Spot Instance Interruption Warning',
  'EC2 Instance Rebalance Recommendation',
  'EC2 Instance-terminate Lifecycle Action',
  'AWS Health Event',
];

/** A member account's default bus, on which the only rule is that which forwards node events. */
export const eventRules: Service = {
  name: 'events',
  protocol: 'awsJson',
  operations: [
    operation(ListRuleNamesByTargetCommand, (_input, context) => ({
      RuleNames: forwardsEvents(context) ? [NODE_RULE] : [],
    })),
    operation(DescribeRuleCommand, ({ Name }, context) =>
      Name === NODE_RULE && forwardsEvents(context)
        ? { Name, State: 'ENABLED' as const, EventPattern: JSON.stringify({ 'detail-type': FORWARDED }) }
        : fail('ResourceNotFoundException', `Rule ${Name} does not exist on EventBus default.`),
    ),
  ],
};
