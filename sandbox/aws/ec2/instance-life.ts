import { attemptJoin } from '../../kube/joining.ts';
import { schedule } from '../agenda.ts';
import type { Context } from '../context.ts';
import { isBadImage } from '../images/releases.ts';
import { armIncidents } from '../incidents/pending.ts';
import type { Service } from '../service.ts';
import type { Instance } from '../state/compute.ts';
import { endInstance, tellGroup } from './termination.ts';

const PANIC = '[    1.204711] Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)\n';
const FIRST_RETRY_SECONDS = 10;
const LONGEST_RETRY_SECONDS = 120;

function run(context: Context, instance: Instance): void {
  if (instance.State.Name !== 'pending') return;
  instance.State = { Code: 16, Name: 'running' };
  schedule(context, context.cloud.timings.boot, 'instance-joins', instance.InstanceId);
}

function join(context: Context, instance: Instance): void {
  if (instance.State.Name !== 'running') return;
  if (isBadImage(context, instance.ImageId)) {
    instance.consoleOutput = PANIC;
    return;
  }
  const attempt = attemptJoin(context, instance);
  instance.consoleOutput = attempt.console;
  instance.joinAttempts += 1;
  if (attempt.cluster) {
    instance.node = { cluster: attempt.cluster, joinedAt: context.now };
    tellGroup(context, instance);
    armIncidents(context);
  } else if (attempt.retry) {
    const seconds = Math.min(FIRST_RETRY_SECONDS * Math.ceil(instance.joinAttempts / 6), LONGEST_RETRY_SECONDS);
    schedule(context, seconds, 'instance-joins', instance.InstanceId);
  }
}

export const onInstance =
  (happen: (context: Context, instance: Instance) => void) => (context: Context, id: string) => {
    const instance = context.region.instances[id];
    if (instance) happen(context, instance);
  };

export const instanceLife: Service = {
  name: 'ec2',
  protocol: 'ec2Query',
  operations: [],
  events: {
    'instance-runs': onInstance(run),
    'instance-joins': onInstance(join),
    'instance-ends': onInstance(endInstance),
    'instance-forgotten'({ region }, id) {
      delete region.instances[id];
      delete region.visibleAt[id];
    },
  },
};
