import { DescribeInstanceStatusCommand, EC2Client } from '@aws-sdk/client-ec2';
import { DescribeRuleCommand, EventBridgeClient, ListRuleNamesByTargetCommand } from '@aws-sdk/client-eventbridge';
import type { Aws } from '../aws/clients.ts';
import type { Check } from '../spec/api.ts';
import { nodeEventSchema } from '../spec/node-events.ts';
import { doubtful, type Finding, findingOf, ok } from './check.ts';

export const HEALTH_CHECKS = ['node-events', 'status-checks'] as const;

const TYPES = nodeEventSchema.options.map(({ shape }) => shape['detail-type'].value);

async function patternsSentTo({ client }: Aws, TargetArn: string): Promise<string[]> {
  const events = client(EventBridgeClient);
  const patterns: string[] = [];
  let NextToken: string | undefined;
  do {
    const page = await events.send(new ListRuleNamesByTargetCommand({ TargetArn, NextToken }));
    for (const Name of page.RuleNames ?? []) {
      const { State, EventPattern = '' } = await events.send(new DescribeRuleCommand({ Name }));
      if (State?.startsWith('ENABLED')) patterns.push(EventPattern);
    }
    ({ NextToken } = page);
  } while (NextToken);
  return patterns;
}

async function nodeEvents(aws: Aws): Promise<Finding> {
  const { partition, region, account, eventBus } = aws.host.settings;
  const bus = `arn:${partition}:events:${region}:${account}:event-bus/${eventBus}`;
  const patterns = await patternsSentTo(aws, bus);
  const missing = TYPES.filter((type) => !patterns.some((pattern) => pattern.includes(`"${type}"`)));
  if (missing.length === 0) return ok('Spot warnings, lifecycle actions and scheduled events are forwarded.');
  return doubtful(
    `Not forwarded: ${missing.join(', ')}. A self-managed node that Spot takes is not drained, and one that its ASG ends ` +
      'waits out its hook for two minutes, most often undrained.',
    `Install or update deploy/event-forwarding.yml in ${aws.region}, with HubBusArn=${bus}.`,
  );
}

async function statusChecks({ client }: Aws): Promise<Finding> {
  await client(EC2Client).send(new DescribeInstanceStatusCommand({ MaxResults: 5 }));
  return ok("The member role may read instances' status checks.");
}

/** Groups can be made and changed without either, so what fails here is only a warning. */
export function checkHealthWatch(aws: Aws): Promise<Check[]> {
  const looks = { 'node-events': nodeEvents, 'status-checks': statusChecks };
  const local: Finding = { result: 'skipped', message: 'With --target local, nothing watches the nodes.' };
  const warn = (error: unknown): Finding => ({ ...findingOf(error), result: 'warning' });
  return Promise.all(
    HEALTH_CHECKS.map(async (check) => ({
      check,
      ...(aws.host.settings.isLocal ? local : await looks[check](aws).catch(warn)),
    })),
  );
}
