import type { Disruption } from '../store/ledger.ts';
import type { NodeAction, ObservedNode } from './model.ts';
import { isUsable } from './model.ts';

/** A node that is still Ready after this never went down. One that is not may be starting, which takes large ones long. */
export const ASK_AGAIN_MS = 2 * 60_000;

/** The next step of a node's reboot: cordon, drain, reboot, and wait until it serves. Nothing once that is over. */
export function stepReboot(
  node: ObservedNode,
  known: Disruption,
  isEmpty: boolean,
  now: number,
): { disruption: Disruption; actions: NodeAction[] } | undefined {
  const { instanceId, bootId } = node;
  const reboot = {
    disruption: { reason: 'reboot', phase: 'rebooting', since: now, bootId },
    actions: [{ type: 'reboot', instanceId }],
  } satisfies ReturnType<typeof stepReboot>;
  if (known.phase === 'rebooting') {
    const hasStarted = bootId !== known.bootId;
    if (hasStarted && isUsable(node)) return undefined;
    return isUsable(node) && now > known.since + ASK_AGAIN_MS ? reboot : { disruption: known, actions: [] };
  }
  if (isEmpty) return reboot;

  const isDraining = known.phase === 'draining';
  const cordon: NodeAction[] = isDraining && node.isCordoned ? [] : [{ type: 'cordon', instanceId, evicts: true }];
  return {
    disruption: isDraining ? known : { reason: 'reboot', phase: 'draining', since: now },
    actions: node.drain ? [] : [...cordon, { type: 'drain', instanceId, evicts: true }],
  };
}
