import {
  AutoScalingClient,
  CompleteLifecycleActionCommand,
  DeleteLifecycleHookCommand,
  DescribeLifecycleHooksCommand,
  PutLifecycleHookCommand,
  type PutLifecycleHookCommandInput,
  RecordLifecycleActionHeartbeatCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Aws } from '../aws/clients.ts';
import { classify } from '../aws/errors.ts';
import type { Plan } from '../plan/types.ts';
import { type Problem, warning } from '../spec/problem.ts';
import { isGoneFromAsg } from './auto-scaling-group.ts';
import type { LiveUnit } from './live-unit.ts';
import { notVisibleYet, type Scope } from './scope.ts';

/** The rules of stack/functions.yml and deploy/event-forwarding.yml name it too. */
export const DRAIN_HOOK = 'nodeyard-drain';

/** What a lost event costs. Heartbeats can stretch it a hundredfold. */
const HOOK_SECONDS = 120;

const isDenied = (error: unknown): boolean => classify(error)?.name === 'Denied';

/** Holds an instance that its ASG ends until it is drained. No event names the cluster, so the metadata names the group. */
export const drainHookFor = ({ owner }: Scope, AutoScalingGroupName: string): PutLifecycleHookCommandInput => ({
  AutoScalingGroupName,
  LifecycleHookName: DRAIN_HOOK,
  LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
  HeartbeatTimeout: HOOK_SECONDS,
  DefaultResult: 'CONTINUE',
  NotificationMetadata: `${owner.installation} ${owner.groupId}`,
});

export const NO_DRAIN_HOOK = 'NoDrainHook';

const undrained = (why: string): Problem =>
  warning(NO_DRAIN_HOOK, '', `A node that its Auto Scaling group ends is not drained first: ${why}`);

const roleIsOld = undrained('the member role may not set a lifecycle hook. Update it from deploy/member-account.yml.');

const localHasNoHook = warning(
  NO_DRAIN_HOOK,
  '',
  'With --target local nothing runs between commands, so no lifecycle hook is set. A node that Spot or its Auto Scaling ' +
    'group takes away is not drained, and a sick one is not repaired. The deployed pipeline does both.',
);

/** Why the ASG's own terminations would not be drained, if they would not. */
async function whyUnhooked(scope: Scope, name: string): Promise<Problem | undefined> {
  const describe = new DescribeLifecycleHooksCommand({ AutoScalingGroupName: name });
  try {
    const { LifecycleHooks = [] } = await scope.aws.client(AutoScalingClient).send(describe);
    const { NotificationMetadata } = drainHookFor(scope, name);
    return LifecycleHooks.some(
      (hook) => hook.LifecycleHookName === DRAIN_HOOK && hook.NotificationMetadata === NotificationMetadata,
    )
      ? undefined
      : undrained(
          `${name} lacks the lifecycle hook. The group's next change sets it, even a \`scale\` to its present size.`,
        );
  } catch (error) {
    if (isGoneFromAsg(error)) return undefined;
    if (isDenied(error)) return roleIsOld;
    throw error;
  }
}

/** Gives a warning where the member role is older than the hook. */
export async function setDrainHook(scope: Scope, name: string, isNew: boolean): Promise<Problem | undefined> {
  if (scope.aws.host.settings.isLocal || !(isNew || (await whyUnhooked(scope, name)))) return undefined;
  try {
    await scope.aws.client(AutoScalingClient).send(new PutLifecycleHookCommand(drainHookFor(scope, name)));
    return undefined;
  } catch (error) {
    if (isDenied(error)) return roleIsOld;
    throw isGoneFromAsg(error) ? notVisibleYet(`Auto Scaling group ${name}`) : error;
  }
}

/** With nobody to answer it, the hook would hold each instance for its whole time-out. */
export async function removeDrainHook(scope: Scope, AutoScalingGroupName: string): Promise<void> {
  if (scope.aws.host.settings.isLocal || (await whyUnhooked(scope, AutoScalingGroupName))) return;
  const command = new DeleteLifecycleHookCommand({ AutoScalingGroupName, LifecycleHookName: DRAIN_HOOK });
  await scope.aws
    .client(AutoScalingClient)
    .send(command)
    .catch((error: Error) => {
      // The SDK repeats a call whose answer was lost.
      if (error.name !== 'ValidationError') throw error;
    });
}

/** `heartbeat` begins the hook's time-out again, and `release` lets the instance shut down. */
export async function answerHook(
  aws: Aws,
  answer: 'heartbeat' | 'release',
  AutoScalingGroupName: string,
  InstanceId: string,
): Promise<void> {
  const action = { AutoScalingGroupName, LifecycleHookName: DRAIN_HOOK, InstanceId };
  const client = aws.client(AutoScalingClient);
  try {
    if (answer === 'heartbeat') await client.send(new RecordLifecycleActionHeartbeatCommand(action));
    else await client.send(new CompleteLifecycleActionCommand({ ...action, LifecycleActionResult: 'CONTINUE' }));
  } catch (error) {
    // The action has ended, or it is another's hook that holds the instance.
    if ((error as Error).name !== 'ValidationError' && !isDenied(error)) throw error;
  }
}

/** For a plan and for the sweep: one warning at most, however many ASGs the group has. */
export async function hookWarnings(scope: Scope, { units }: Plan, lives: LiveUnit[]): Promise<Problem[]> {
  const names = units.flatMap(({ type, name }) => (type === 'self-managed' ? name : []));
  if (scope.aws.host.settings.isLocal) return names.length > 0 ? [localHasNoHook] : [];
  const found = await Promise.all(
    lives.filter(({ name }) => names.includes(name)).map(({ name }) => whyUnhooked(scope, name)),
  );
  return found.flatMap((problem) => problem ?? []).slice(0, 1);
}
