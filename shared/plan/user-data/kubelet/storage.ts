import { type KubeletSetting, mappingAt } from '../../../spec/kubelet/pass-through.ts';
import { amountOf, INVALID } from '../../../spec/kubelet/values.ts';
import { type Problem, problem, warning } from '../../../spec/problem.ts';
import { reservedOf, type Subject, unlessOff } from './rules.ts';

const GIB = 1024 ** 3;
const FIELDS = ['kubeReserved', 'systemReserved', 'evictionHard'];

/** kubelet exits when it is to hold back more than its disk has. */
export function storageProblems({ config, disk }: Subject, settings: KubeletSetting[]): Problem[] {
  if (!disk) return [];
  const threshold = unlessOff(mappingAt(config, 'evictionHard')['nodefs.available']);
  const reserved = (reservedOf(config, 'ephemeral-storage') + amountOf(threshold, disk.sizeGiB * GIB)) / GIB;
  if (reserved < disk.sizeGiB) return [];
  const cause = settings.findLast(
    ({ field, value }) =>
      FIELDS.includes(field) && ['ephemeral-storage', 'nodefs.available'].some((key) => key in mappingAt(value)),
  );
  const path = cause?.path ?? 'kubelet';
  const fact = `${Math.round(reserved)}Gi of ephemeral storage is reserved, and the root volume has ${disk.sizeGiB}Gi. Reserve less, or raise volumes.root.size.`;
  return disk.isOnly
    ? [problem(INVALID, path, `kubelet would not start. ${fact}`)]
    : [warning(INVALID, path, `kubelet will not start unless its directory is on another disk. ${fact}`)];
}
