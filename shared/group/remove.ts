import pMap from 'p-map';
import { cached } from '../aws/cache.ts';
import { classify } from '../aws/errors.ts';
import { READ_LAG_MS } from '../nodes/ledger.ts';
import type { Plan } from '../plan/types.ts';
import type { Removal } from '../resources/lifecycle.ts';
import { described } from '../resources/lifecycle.ts';
import { unitKind } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import { INTERFACE_LEAKED } from '../resources/security-group.ts';
import { pollInterval, secondsSince, secondsStill } from '../runs/pace.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, pending, save } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';
import type { ResourceRef, UnitRef } from '../store/group-record.ts';
import { removeRoleUser } from '../store/role-users.ts';
import { without } from './inventory.ts';
import { KINDS, resourcesOf } from './kinds/all-kinds.ts';
import { restoreSharedAccess } from './kinds/identity.ts';
import type { Kind } from './kinds/kind.ts';
import { unplanned } from './units.ts';

/** AWS's reads can miss what was made a moment ago, so absence is believed only this long after the run began. */
const SETTLE_SECONDS = 15;
/** Interfaces can outlast their instance by many minutes. */
const IN_USE_SECONDS = 20 * 60;
/** The VPC CNI on the cluster's other nodes deletes leaked interfaces once an hour, and spares the youngest. */
const LEAK_SECONDS = 80 * 60;
const DELETE_SECONDS = 60 * 60;

/** EC2's reads lag longest, and nobody else removes what the pipeline has just made there. */
const mayBeHidden = ({ kind, madeAt = 0 }: ResourceRef): boolean =>
  ['security-group', 'placement-group', 'launch-template', 'key-pair'].includes(kind) &&
  Date.now() < madeAt + READ_LAG_MS;

interface Attempt {
  ref: ResourceRef;
  removal?: Removal;
  failure?: Failure;
  isGone: boolean;
}

/** Tries each kind once those that it outlives are gone, and all others side by side. */
async function attemptAll(run: Run, scope: Scope, refs: ResourceRef[]): Promise<Attempt[]> {
  const believesAbsence = secondsSince(run.record.owner?.claimedAt ?? 0) >= SETTLE_SECONDS;
  async function attempt({ remove }: Kind, ref: ResourceRef): Promise<Attempt> {
    try {
      const removal = await remove(scope, ref);
      const isGone =
        removal === 'missing'
          ? Boolean(ref.made || believesAbsence) && !mayBeHidden(ref)
          : removal === 'removed' || removal === 'kept';
      return { ref, removal, isGone };
    } catch (error) {
      const failure = classify(error);
      if (!failure) throw error;
      return { ref, failure, isGone: false };
    }
  }

  const started = {};
  const attemptKind = (kind: Kind): Promise<Attempt[]> =>
    cached(started, kind.kind, Infinity, async () => {
      const earlier = await Promise.all(KINDS.filter((other) => kind.outlives?.includes(other.kind)).map(attemptKind));
      const blocking = earlier.flat().filter(({ isGone }) => !isGone);
      const own = refs.filter((ref) => ref.kind === kind.kind);
      return blocking.length > 0 ? blocking : pMap(own, (ref) => attempt(kind, ref), { concurrency: 1 });
    });
  return (await Promise.all(KINDS.map(attemptKind))).flat();
}

/** `replacing` means that a unit still stands, as one that AWS did not show before. */
async function awaitUnits(
  run: Run,
  scope: Scope,
  units: UnitRef[],
  keepsAccess: boolean,
): Promise<Outcome | undefined> {
  const refs = units.map((unit) => ({
    kind: unitKind(unit),
    name: unit.name,
    made: Boolean(unit.served || unit.deletedAt),
  }));
  const attempts = await attemptAll(run, scope, refs);
  if (units.some(({ type }) => type === 'managed'))
    await restoreSharedAccess(scope, run.record.inventory.resources, keepsAccess);
  await save(run, (record) => {
    for (const { ref } of attempts.filter(({ isGone }) => isGone)) {
      record.inventory.units = record.inventory.units.filter(({ name }) => name !== ref.name);
      delete record.sizes[ref.name];
      delete record.protections[ref.name];
    }
  });

  const left = attempts.filter(({ isGone }) => !isGone);
  const names = left.map(({ ref }) => ref.name).join(', ');
  for (const { failure } of left) if (failure) throw failure;
  if (left.length === 0) return undefined;
  if (secondsStill(run) > DELETE_SECONDS) {
    throw new Failure('Conflict', 'DeletionStuck', `AWS has not finished deleting ${names} in an hour.`, {
      nextAction: 'Look for lifecycle hooks or termination protection on its instances, then repeat the command.',
    });
  }
  const waiting = pending(`AWS to delete ${names}`, pollInterval(run));
  return left.some(({ removal }) => removal === 'standing') ? { ...waiting, is: 'replacing' } : waiting;
}

/** Waits for the units that `plan` does without to be gone, then removes all else that it does not need. */
export async function removeUnplanned(run: Run, scope: Scope, plan?: Plan): Promise<Outcome> {
  const units = unplanned(run.record.inventory.units, plan ?? { units: [] });
  const outcome = units.length > 0 && (await awaitUnits(run, scope, units, plan !== undefined));
  if (outcome) return outcome;

  const refs = without(run.record.inventory.resources, plan ? resourcesOf(plan) : []);
  // Signing off comes first, so that of two groups that leave a role together, one sees that it is the last.
  for (const { kind, name } of refs) if (kind === 'node-role') await removeRoleUser(run.host, name, run.record.id);
  const attempts = await attemptAll(run, scope, refs);
  const gone = attempts.flatMap(({ ref, isGone }) => (isGone ? ref : []));
  await save(run, ({ inventory }) => Object.assign(inventory, { resources: without(inventory.resources, gone) }));

  const left = attempts.filter(({ isGone }) => !isGone);
  for (const { failure } of left) {
    const patience = failure?.code === INTERFACE_LEAKED ? LEAK_SECONDS : IN_USE_SECONDS;
    if (failure && !(failure.name === 'Conflict' && secondsStill(run) < patience)) throw failure;
  }
  const [first] = left;
  if (!first) return DONE;
  const reason = first.failure ? `: ${first.failure.message}` : '';
  return pending(`the ${described(first.ref.kind, first.ref.name)} to go${reason}`, pollInterval(run));
}
