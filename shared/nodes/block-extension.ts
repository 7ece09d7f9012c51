import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { refOf } from '../group/units.ts';
import { suspendedIn, suspendProcesses } from '../resources/asg-attachments.ts';
import type { PlannedRun } from '../runs/run.ts';
import { saveUnit } from '../runs/run.ts';
import type { LiveNodeUnit } from './observe.ts';
import type { ReservationPhase } from './reservation-phase.ts';

/**
 * EKS schedules a managed group's scale to zero when it makes the group, and nothing says that an extension moves it. AWS
 * asks that the action be neither edited nor deleted, so it is kept from running. The pipeline drains before the new end.
 */
export async function outlastScaleToZero(
  run: PlannedRun,
  { live, state }: LiveNodeUnit,
  { wakeAt }: ReservationPhase,
): Promise<void> {
  const { asg, nodegroup } = live;
  const ref = refOf(run.record, live);
  if (nodegroup?.capacityType !== 'CAPACITY_BLOCK' || !ref || !wakeAt || state === 'deleting') return;
  // An earlier release noted it only for the group.
  const firstWakeAt = ref.firstWakeAt ?? (ref.served ? run.record.inventory.wakeAt : undefined) ?? wakeAt;
  if (!ref.firstWakeAt) await saveUnit(run, live, { firstWakeAt });
  if (wakeAt <= firstWakeAt || !asg || suspendedIn(asg).includes('ScheduledActions')) return;
  await suspendProcesses(run.scope.aws.client(AutoScalingClient), asg.AutoScalingGroupName ?? '', ['ScheduledActions']);
}
