import { isStatusCheck } from '../resources/instance-status.ts';
import { ACCELERATOR } from '../spec/conditions.ts';
import type { Spec } from '../spec/request/node-group.ts';

export interface Fault {
  condition: string;
  reason?: string;
}

export interface Remedy {
  action: 'Reboot' | 'Replace' | 'NoAction';
  /** How long the fault may pass by itself. With no wait it is fatal, and its node is cordoned at first sight. */
  waitMinutes: number;
}

/** The first row that fits. A reboot keeps the instance and its reservation slot, so it comes first wherever it may help. */
const REMEDIES: [condition: string, reason: RegExp, Remedy['action'], waitMinutes: number][] = [
  [ACCELERATOR, /^NvidiaXID(74|79|119|120|121|140)Error$/, 'Replace', 0],
  [ACCELERATOR, /^NvidiaXID\d+Error$/, 'Reboot', 0],
  [ACCELERATOR, /^Nvidia(DoubleBit|NVLink|Fabric)Error$|^Neuron/, 'Replace', 0],
  // The GPU has fallen off the bus, as with Xid 79.
  [ACCELERATOR, /^DCGMHealthCode120$/, 'Replace', 0],
  // These may be faults of the monitoring.
  [ACCELERATOR, /^DCGM/, 'NoAction', 0],
  [ACCELERATOR, /^/, 'Reboot', 10],
  // A reboot does not leave a bad host.
  ['SystemStatus', /^/, 'Replace', 5],
  ['InstanceStatus', /^/, 'Reboot', 5],
  ['AttachedEbsStatus', /^/, 'Replace', 10],
  ['StorageReady', /^/, 'Replace', 10],
];

/** For `Ready`, missing devices, and the agent's conditions on the kernel, the runtime and the network. */
const OTHERWISE: Remedy = { action: 'Reboot', waitMinutes: 10 };

export type RepairSettings = Exclude<Spec['nodeRepair'], boolean | undefined>;

const overrideFor = ({ condition, reason }: Fault, settings?: RepairSettings): Remedy | undefined =>
  settings?.overrides?.find(
    (one) => one.condition === condition && (one.reason === reason || isStatusCheck(condition)),
  );

export function remedyFor(fault: Fault, settings?: RepairSettings): Remedy {
  const row = REMEDIES.find(([condition, reason]) => condition === fault.condition && reason.test(fault.reason ?? ''));
  return overrideFor(fault, settings) ?? (row ? { action: row[2], waitMinutes: row[3] } : OTHERWISE);
}

/** How long EKS's own repair lets a node's condition last, if it acts on it at all. */
export function minutesUntilEksRepairs(fault: Fault, settings?: RepairSettings): number | undefined {
  const override = overrideFor(fault, settings);
  if (override) return override.action === 'NoAction' ? undefined : override.waitMinutes;
  if (fault.condition !== ACCELERATOR) return 30;
  return fault.reason?.startsWith('DCGM') ? undefined : 10;
}
