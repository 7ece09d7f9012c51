import {
  CompleteLifecycleActionCommand,
  DeleteLifecycleHookCommand,
  DescribeLifecycleHooksCommand,
  PutLifecycleHookCommand,
  RecordLifecycleActionHeartbeatCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Context } from '../context.ts';
import { onInstance } from '../ec2/instance-life.ts';
import { operation, type Service } from '../service.ts';
import { own } from '../state/wire.ts';
import { extendHook, proceed, TERMINATING } from './holding.ts';
import { getGroup, invalid, type Member, membersOf } from './members.ts';

const LONGEST_WAIT_SECONDS = 48 * 3600;

const put = operation(PutLifecycleHookCommand, (input, context) => {
  const group = getGroup(context, input.AutoScalingGroupName);
  const hook = {
    HeartbeatTimeout: 3600,
    DefaultResult: 'ABANDON',
    ...own(group.hooks ?? {}, input.LifecycleHookName),
    ...input,
  };
  if (hook.LifecycleTransition !== TERMINATING) invalid('The sandbox simulates only hooks on termination.');
  if (hook.HeartbeatTimeout < 30 || hook.HeartbeatTimeout > 7200) invalid('HeartbeatTimeout is 30 to 7200 seconds.');
  const GlobalTimeout = Math.min(100 * hook.HeartbeatTimeout, LONGEST_WAIT_SECONDS);
  group.hooks = { ...group.hooks, [hook.LifecycleHookName]: { ...hook, GlobalTimeout } };
  return {};
});

const describe = operation(DescribeLifecycleHooksCommand, ({ AutoScalingGroupName, LifecycleHookNames }, context) => ({
  LifecycleHooks: Object.values(getGroup(context, AutoScalingGroupName).hooks ?? {}).filter(
    ({ LifecycleHookName }) => !LifecycleHookNames?.length || LifecycleHookNames.includes(LifecycleHookName),
  ),
}));

function finish(context: Context, { held, instance }: Member, name: string): undefined {
  delete held?.timesOutAt[name];
  proceed(context, instance);
}

const remove = operation(DeleteLifecycleHookCommand, ({ AutoScalingGroupName, LifecycleHookName: name }, context) => {
  const group = getGroup(context, AutoScalingGroupName);
  if (!own(group.hooks ?? {}, name))
    invalid(`No Lifecycle Hook found with name '${name}' for group '${AutoScalingGroupName}'`);
  delete group.hooks?.[name];
  for (const member of membersOf(context, group)) finish(context, member, name);
  return {};
});

function waiting(
  context: Context,
  input: { AutoScalingGroupName: string; LifecycleHookName: string; InstanceId?: string },
): Member {
  const member = own(getGroup(context, input.AutoScalingGroupName).members, input.InstanceId);
  const instance = own(context.region.instances, input.InstanceId);
  const timesOutAt = own(member?.held?.timesOutAt ?? {}, input.LifecycleHookName) ?? 0;
  return member && instance && instance.terminatedAt === undefined && context.now < timesOutAt
    ? { ...member, instance }
    : invalid(`No active Lifecycle Action found with instance ID ${input.InstanceId}`);
}

const heartbeat = operation(RecordLifecycleActionHeartbeatCommand, (input, context) => {
  extendHook(context, getGroup(context, input.AutoScalingGroupName), waiting(context, input), input.LifecycleHookName);
  return {};
});

const complete = operation(CompleteLifecycleActionCommand, (input, context) =>
  finish(context, waiting(context, input), input.LifecycleHookName),
);

export const lifecycleHooks: Service = {
  name: 'autoscaling',
  protocol: 'awsQuery',
  operations: [put, describe, remove, heartbeat, complete],
  events: { 'hook-times-out': onInstance(proceed) },
};
