import { instanceTypeOf } from '../../../sandbox/aws/catalogue/catalogue.ts';
import { type Accelerator, acceleratorOf } from '../../../shared/plan/machines/hardware.ts';
import type { Draft } from '../draft.ts';

/** A type that is newer than the catalogue is told by its family. */
function acceleratorIn(name: string): Accelerator {
  const type = instanceTypeOf(name);
  if (type) return acceleratorOf(type);
  if (/^(inf|trn)\d/.test(name)) return 'neuron';
  return /^(p|gr?)\d/.test(name) ? 'nvidia' : 'standard';
}

/** eksctl installs these unasked. Bottlerocket brings NVIDIA's itself, and other images have no driver for it. */
export function addDevicePlugins(draft: Draft): void {
  const { group } = draft;
  const accelerators = ((draft.get('instanceTypes') ?? []) as string[]).map(acceleratorIn);
  const isAmazonLinux = ['al2023', 'al2'].includes(String(draft.get('image.family') ?? 'al2023'));
  const plugins = {
    efa: draft.get('efa'),
    nvidia: isAmazonLinux && (accelerators.includes('nvidia') || draft.get('instanceRequirements.gpus')),
    neuron: accelerators.includes('neuron') || draft.get('instanceRequirements.neuronDevices'),
  };
  for (const [name, isNeeded] of Object.entries(plugins)) if (isNeeded) draft.append('addons', name, group);
}
