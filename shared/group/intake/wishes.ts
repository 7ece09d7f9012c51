import { READ_LAG_MS } from '../../nodes/ledger.ts';
import { idOf } from '../../plan/names.ts';
import { Refusal } from '../../spec/errors.ts';
import { isSame } from '../../spec/is-same.ts';
import { problem } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { endsGroup } from '../../spec/status.ts';
import type { GroupRecord } from '../../store/group-record.ts';
import { newRecord, openUpdate } from '../../store/group-record.ts';
import { stateOf } from '../status.ts';

export { isSame };

const placeOf = ({ zones, instanceTypes, capacity }: Spec) => [zones, instanceTypes, capacity.fallback];

export const desiring = (record: GroupRecord, fields: Partial<GroupRecord['desired']>): GroupRecord => ({
  ...record,
  desired: { ...record.desired, ...fields },
});

/** To plan another request from: the newest one's image, if it was an automatic upgrade, is no part of that. */
export const attended = (record: GroupRecord): GroupRecord =>
  desiring(record, { request: { ...record.desired.request, automatic: undefined } });

/** The record once `spec` is what is wanted. The live size moves only if the request changes `size.desired`. */
export function withSpec(current: GroupRecord | undefined, spec: Spec): GroupRecord {
  if (!current) return newRecord(idOf(spec), spec);
  const { spec: earlier, request, replan, resize, orderedSize, fallbackStep, assignment } = current.desired;
  const { min, desired, max } = spec.size;
  const waiting = resize === undefined ? undefined : Math.max(min, Math.min(resize, max));
  // A size that was rolled back has not been had.
  const last = (replan ? undefined : current.inventory.size) ?? earlier.size;
  const wasDeleted = endsGroup(request.action);
  // Of a delete's targets, only those stay that tell a stale read or EKS's surge from the autoscaler's move. What is left is wanted.
  const recent = Object.entries(current.sizes).flatMap(([name, target]) => {
    const ref = current.inventory.units.find((unit) => unit.name === name);
    const isNeeded = openUpdate(ref) || Date.now() < (target.resize?.at ?? 0) + READ_LAG_MS;
    return isNeeded
      ? [[name, { ...target, wanted: ref?.leaving ? 0 : Math.min(target.standing, target.seen ?? 0) }]]
      : [];
  });
  return desiring(attended(wasDeleted ? { ...current, sizes: Object.fromEntries(recent) } : current), {
    spec: wasDeleted || spec.set || !earlier.set ? spec : { ...spec, set: earlier.set },
    replan: true,
    resize: wasDeleted ? (desired ?? min) : ((desired === last.desired ? undefined : desired) ?? waiting),
    orderedSize: wasDeleted ? undefined : orderedSize,
    fallbackStep: isSame(placeOf(spec), placeOf(earlier)) ? fallbackStep : 0,
    assignment: isSame(spec.capacity.pool?.tags, earlier.capacity.pool?.tags) ? assignment : undefined,
  });
}

export function existing(id: string, current: GroupRecord | undefined): GroupRecord {
  if (current) return current;
  throw new Refusal('not-found', [problem('GroupNotFound', '', `There is no group ${id}.`)]);
}

/** It may have been deleted, but it has not been let go. */
export function unreleased(id: string, current: GroupRecord | undefined): GroupRecord {
  const record = existing(id, current);
  if (record.desired.request.action !== 'release') return record;
  throw new Refusal('not-found', [
    problem('GroupReleased', '', `${id} was released, and runs on without nodeyard. To take it back, adopt it.`),
  ]);
}

export function living(id: string, current: GroupRecord | undefined): GroupRecord {
  const record = unreleased(id, current);
  if (record.desired.request.action !== 'delete') return record;
  const message = `The newest request for ${id} was to delete it. Apply its request to bring it back.`;
  throw new Refusal(stateOf(record) === 'Deleted' ? 'not-found' : 'conflict', [problem('GroupDeleted', '', message)]);
}

/** The group's newest request asked for the same. */
export const asksFor = (record: GroupRecord, spec: Spec): boolean =>
  !endsGroup(record.desired.request.action) && isSame(record.desired.spec, withSpec(record, spec).desired.spec);
