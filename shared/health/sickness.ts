import type { LiveNode } from '../nodes/observe.ts';
import { DEVICE_SECONDS } from '../nodes/trouble.ts';
import type { Plan } from '../plan/types.ts';
import { type Ec2Troubles, isStatusCheck } from '../resources/instance-status.ts';
import { DEVICES } from '../spec/conditions.ts';
import type { Sickness } from '../store/group-record.ts';
import { type Fault, type RepairSettings, remedyFor } from './remedies.ts';

export type Sighting = Fault & { since: number };

/** One look at a group's nodes. Without `troubles`, EC2 was not asked, and what it last said holds. */
export interface Look {
  plan: Plan;
  nodes: LiveNode[];
  troubles?: Ec2Troubles;
  settings?: RepairSettings;
  now: number;
}

/** Where no node has any, the plugin is missing. MIG advertises the parts of a GPU under other names. */
function missingDevices({ plan, nodes, now }: Look, { kube, devices = {} }: LiveNode): Sighting[] {
  if (!kube?.ready || now < kube.createdAt + DEVICE_SECONDS * 1000) return [];
  const isPartitioned = Object.keys(kube.allocatable).some((name) => name.startsWith('nvidia.com/mig-'));
  return Object.entries(devices).flatMap(([name, { advertised, expected }]) => {
    if (advertised >= expected || (isPartitioned && name === 'nvidia.com/gpu')) return [];
    const hasPlugin = plan.requiresDevices || nodes.some((node) => (node.devices?.[name]?.advertised ?? 0) > 0);
    return hasPlugin ? { condition: DEVICES, reason: name, since: now } : [];
  });
}

function failingConditions({ plan, now }: Look, { kube }: LiveNode): Sighting[] {
  const isYoung = now < (kube?.createdAt ?? 0) + plan.policy.joinSeconds * 1000;
  return (kube?.failing ?? [])
    .filter(({ type, status }) => !(isYoung && type === 'Ready' && status === 'False'))
    .map(({ type, reason, since = now }) => ({ condition: type, reason, since: Math.min(since, now) }));
}

function failedChecks({ troubles, now }: Look, { instanceId }: LiveNode, known?: Sickness): Sighting[] {
  if (!troubles) return known && isStatusCheck(known.condition) ? [known] : [];
  return (troubles.get(instanceId)?.failed ?? []).map(({ check, since = now }) => ({ condition: check, since }));
}

/**
 * The node's worst fault. Its reason may change while it lasts, and two faults may take turns, so the worst reason and
 * the first sighting are kept for as long as anything is wrong.
 */
export function sicknessOf(look: Look, node: LiveNode, known?: Sickness): Sighting | undefined {
  const present = [...failedChecks(look, node, known), ...failingConditions(look, node), ...missingDevices(look, node)];
  const lasting = known && present.some(({ condition }) => condition === known.condition) ? [known] : [];
  const mildness = (fault: Fault) => {
    const { action, waitMinutes } = remedyFor(fault, look.settings);
    return action === 'NoAction' ? Number.MAX_SAFE_INTEGER : 2 * waitMinutes + Number(action === 'Reboot');
  };
  const [worst] = [...present, ...lasting].sort((a, b) => mildness(a) - mildness(b));
  if (!worst) return undefined;
  // A harmless fault of long standing must not use up the wait of a new one.
  const since = known && mildness(known) < Number.MAX_SAFE_INTEGER ? Math.min(known.since, worst.since) : worst.since;
  return {
    condition: worst.condition,
    reason: worst.reason,
    since: worst.condition === known?.condition ? Math.min(since, known.since) : since,
  };
}
