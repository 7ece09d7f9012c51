import { readFlag } from '../../../spec/kubelet/flags.ts';
import { type KubeletSetting, mappingAt } from '../../../spec/kubelet/pass-through.ts';
import { type Problem, warning } from '../../../spec/problem.ts';
import type { Spec } from '../../../spec/request/node-group.ts';

/** `--kube-reserved` replaces the file's whole map, so memory that we work out has to go into the flag. */
export function withReservedMemory(spec: Spec, memory: unknown): Spec {
  if (memory === undefined) return spec;
  const complete = (flag: string): string => {
    const { name, text } = readFlag(flag);
    return name === 'kube-reserved' && text ? `--${name}=${text},memory=${memory}` : flag;
  };
  const { kubelet, userData } = spec;
  const { nodeConfig } = userData;
  const flags = nodeConfig?.kubelet?.flags?.map(complete);
  return {
    ...spec,
    kubelet: kubelet.flags ? { ...kubelet, flags: kubelet.flags.map(complete) } : kubelet,
    userData: flags
      ? { ...userData, nodeConfig: { ...nodeConfig, kubelet: { ...nodeConfig?.kubelet, flags } } }
      : userData,
  };
}

/** For a flag that is left without memory: the image works out its own on the node, and a template is not ours to edit. */
export function droppedMemory(settings: KubeletSetting[]): Problem[] {
  const flag = settings.findLast(({ field, isFlag }) => field === 'kubeReserved' && isFlag);
  if (!flag || 'memory' in mappingAt(flag.value)) return [];
  const message =
    "--kube-reserved replaces the image's whole reservation, so no memory is kept for kubelet. Add memory to it, or use kubelet.config.kubeReserved.";
  return [warning('MemoryNotReserved', flag.path, message)];
}
