import { isDeepStrictEqual } from 'node:util';
import { idOf } from '../../plan/names.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { type GroupRecord, newRecord } from '../../store/group-record.ts';

/** As stored: a field that is set to `undefined` is one that is absent. */
export const isSame = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));

const placeOf = ({ zones, instanceTypes, capacity }: Spec) => [zones, instanceTypes, capacity.fallback];

/** The record once `spec` is what is wanted. The live size moves only if the request changes `size.desired`. */
export function withSpec(current: GroupRecord | undefined, spec: Spec): GroupRecord {
  if (!current) return newRecord(idOf(spec), spec);
  const { min, desired } = spec.size;
  const changedDesired = desired === current.spec.size.desired ? undefined : desired;
  return {
    ...current,
    spec,
    replan: true,
    resize: current.request.action === 'delete' ? (desired ?? min) : (changedDesired ?? current.resize),
    fallbackStep: isSame(placeOf(spec), placeOf(current.spec)) ? current.fallbackStep : 0,
    assignment: isSame(spec.capacity.pool?.tags, current.spec.capacity.pool?.tags) ? current.assignment : undefined,
  };
}

/** The only way in which a pinned image moves while its request stays the same. */
export const withNewestImage = (current: GroupRecord, kubernetesVersion: string | undefined): GroupRecord => ({
  ...current,
  replan: true,
  pins: { ...current.pins, image: undefined },
  upgradeTo: kubernetesVersion,
});
