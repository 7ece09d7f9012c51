import { DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import type { Aws } from '../../aws/clients.ts';
import { unlessMissing } from '../../aws/errors.ts';
import type { Plan } from '../../plan/types.ts';
import { checkAccess, checkRolePolicies } from './access.ts';
import { readConsole } from './console-output.ts';
import { type Case, type Finding, unlessRefused } from './finding.ts';
import { checkNetwork } from './network.ts';

const NO_SIGN: Finding = {
  class: 'Invalid',
  code: 'NodeDidNotJoin',
  message:
    'nothing wrong was found with its access, role, route or security groups, and its console shows no failure. ' +
    'The likely cause is user data that never starts the kubelet or points it elsewhere, or the image itself.',
  nextAction: 'Check userData and image; `journalctl -u kubelet` on the instance tells more.',
  certain: false,
};

const NOT_RUNNING: Finding = {
  class: 'Transient',
  code: 'InstanceNotRunning',
  message: 'it is not running.',
  nextAction: "Read the Auto Scaling group's activities, then apply again.",
  certain: false,
};

async function examine(subject: Case): Promise<Finding | undefined> {
  const checks = [checkAccess, checkNetwork, checkRolePolicies];
  const [onConsole, findings] = await Promise.all([
    unlessRefused(readConsole(subject)),
    Promise.all(checks.map((check) => unlessRefused(check(subject)))),
  ]);
  const likeliestFirst = [onConsole?.fatal, ...findings, onConsole?.weak].filter((finding) => finding !== undefined);
  return likeliestFirst.find(({ certain }) => certain) ?? likeliestFirst[0];
}

/** The likeliest reason why a running instance has not registered. It repeats nothing of its console or user data. */
export async function diagnoseJoin(aws: Aws, plan: Plan, instanceId: string): Promise<Finding> {
  const { name, auth } = plan.cluster;
  const [described, eks] = await Promise.all([
    unlessMissing(aws.client(EC2Client).send(new DescribeInstancesCommand({ InstanceIds: [instanceId] }))),
    auth === 'eks' ? aws.client(EKSClient).send(new DescribeClusterCommand({ name })) : undefined,
  ]);
  const instance = described?.Reservations?.[0]?.Instances?.[0];
  const isRunning = instance?.State?.Name === 'running';
  const finding = isRunning ? await examine({ aws, plan, instance, eksCluster: eks?.cluster }) : NOT_RUNNING;
  const { message, ...rest } = finding ?? NO_SIGN;
  return { ...rest, message: `${instanceId} has not joined ${name}: ${message}` };
}
