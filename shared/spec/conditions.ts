/** Those of EKS's node monitoring agent. */
export const AGENT_CONDITIONS = [
  'AcceleratedHardwareReady',
  'ContainerRuntimeReady',
  'KernelReady',
  'NetworkingReady',
  'StorageReady',
];

/** EC2's. They have no reason. */
export const STATUS_CHECKS = ['SystemStatus', 'InstanceStatus', 'AttachedEbsStatus'] as const;

export const ACCELERATOR = 'AcceleratedHardwareReady';
/** Not a condition of Kubernetes': the node advertises fewer devices than its instance has. */
export const DEVICES = 'DevicesPresent';

/** All that a node can be found sick with. */
export const CONDITIONS = ['Ready', ...AGENT_CONDITIONS, DEVICES, ...STATUS_CHECKS];
