import { Failure } from '../spec/errors.ts';
import { isSame } from '../spec/is-same.ts';
import type { Ledger, SizeTarget } from '../store/ledger.ts';
import type { UnitAction } from './model.ts';

/** How long AWS's reads may fail to show a change. After that, a change that does not show was never made. */
export const READ_LAG_MS = 120_000;

/** An instance whose termination was recorded and not answered may have ended, until reads have had time to show it. */
export function isTerminated({ disruptions }: Ledger, instanceId: string, now: number): boolean {
  const { phase, since = 0 } = disruptions[instanceId] ?? {};
  return phase === 'terminated' || (phase === 'terminating' && now < since + READ_LAG_MS);
}

/** A read that shows such an instance in service is stale. One that the drain hook holds is the healer's to end. */
export const isEnding = (ledger: Ledger, instanceId: string, now: number): boolean =>
  isTerminated(ledger, instanceId, now) || ledger.disruptions[instanceId]?.beatAt !== undefined;

type Disruptions = Ledger['disruptions'];

/**
 * Lays a poll's changes since `base` over the `newest` disruptions. Where another has changed the same one, that stays,
 * unless the poll has ended the instance. It may not begin to end one that another has taken in hand meanwhile.
 */
export function mergeDisruptions(base: Disruptions, own: Disruptions, newest: Disruptions): Disruptions {
  const merged = Object.keys({ ...own, ...newest }).flatMap((id) => {
    const isContested = !isSame(base[id], newest[id]) && !isSame(own[id], newest[id]);
    const beginsToEnd = own[id]?.phase === 'terminating' && base[id]?.phase !== 'terminating';
    if (isContested && beginsToEnd && newest[id])
      throw new Failure('Transient', 'NodeInHand', `${id} was taken in hand for a ${newest[id].reason} just now.`);
    const hasEnded = own[id]?.phase.startsWith('terminat') && !isSame(base[id], own[id]);
    const kept = isContested && !hasEnded ? newest[id] : own[id];
    return kept ? [[id, kept] as const] : [];
  });
  return Object.fromEntries(merged);
}

type Resize = NonNullable<SizeTarget['resize']>;

const isRecent = (resize: Resize | undefined, now: number): resize is Resize =>
  resize !== undefined && now < resize.at + READ_LAG_MS;

/** A change of size. Its range takes in the sizes of the changes just before it, since a read may show any of them. */
export function resized({ resize }: SizeTarget, from: number, to: number, now: number): Resize {
  const sizes = [from, to, ...(isRecent(resize, now) ? resize.range : [])];
  return { from, to, at: now, range: [Math.min(...sizes), Math.max(...sizes)] };
}

/** An older read gives itself away by a node that was ended or launched. Until a resize without one is sure, the target stays. */
export const isResizeUnsure = ({ resize }: SizeTarget, now: number): boolean =>
  isRecent(resize, now) && Boolean(resize.isUnmarked);

/** Of a target that has been reached, what tells a read from before its last change, while there may be one. */
export const staleReadGuard = ({ wanted, seen, resize }: SizeTarget, now: number): SizeTarget | undefined =>
  isRecent(resize, now) ? { wanted, standing: wanted, seen, resize } : undefined;

const shows = ({ from, to }: Resize, live: number): boolean => Math.sign(to - from) * (live - to) >= 0;

function mayBeOlder(resize: Resize, live: number): boolean {
  const [least, most] = resize.range;
  return Boolean(resize.isUnanswered) || !shows(resize, live) || (live !== resize.to && live >= least && live <= most);
}

/**
 * The target once a unit's live desired size is accounted for, or nothing while the read may be older than the last change
 * that is known. A move towards the wanted size only spares the pipeline some work. Any other is the autoscaler's word.
 */
export function followAutoscaler(target: SizeTarget, live: number, now: number): SizeTarget | undefined {
  const { resize, seen = live } = target;
  const recent = isRecent(resize, now) ? resize : undefined;
  if (recent && mayBeOlder(recent, live)) return undefined;

  const isShown = resize !== undefined && shows(resize, live);
  // A surge that AWS has answered was made, even if others took part of it back before any read.
  const isSurge = resize !== undefined && !resize.isUnanswered && resize.to > Math.max(resize.from, target.wanted);
  const from = resize && (isShown || isSurge) && seen === resize.from ? resize.to : seen;
  const isTowards = Math.sign(live - from) === Math.sign(target.wanted - from);
  const passed = live > from ? Math.max(target.wanted, live) : Math.min(target.wanted, live);
  const wanted = Math.max(0, isTowards ? passed : target.wanted + live - from);
  const standing = Math.min(target.standing + wanted - target.wanted, Math.max(live, wanted));

  // A later read may be from before the autoscaler's move, and must not be taken for the opposite one. A change that
  // never showed may have been made all the same, and undone by such a move.
  const before = recent?.to ?? (resize && !isShown ? resize.to : seen);
  const move = { ...resized(target, before, live, now), isUnmarked: live < before || undefined };
  return { ...target, wanted, standing, seen: live, resize: live === before ? recent : move };
}

/** A unit's target under a new request. A surge does not become part of the size that stands. */
export const retarget = (target: SizeTarget | undefined, wanted: number): SizeTarget => ({
  ...target,
  wanted,
  standing: Math.max(target?.standing ?? 0, Math.min(target?.wanted ?? 0, target?.seen ?? 0)),
});

/** Notes how far one unit's actions got. The first `answered` were taken. The next may have been, if that is in doubt. */
export function acknowledge(
  ledger: Ledger,
  actions: UnitAction[],
  { from, answered, isInDoubt }: { from: number; answered: number; isInDoubt: boolean },
  now: number,
): void {
  let to = from;
  for (const [index, action] of actions.entries()) {
    const isTaken = index < answered;
    if ('desired' in action && isTaken) to = action.desired;
    if (action.type !== 'terminate' || (index === answered && isInDoubt)) continue;
    const known = ledger.disruptions[action.instanceId];
    if (known) Object.assign(known, { phase: isTaken ? 'terminated' : 'cordoned', since: now });
    if (isTaken) to -= action.decrement;
  }
  const resizing = actions.find((action) => 'desired' in action || ('decrement' in action && action.decrement > 0));
  const target = resizing && ledger.sizes[resizing.unit];
  // Growth may have met the autoscaler's, so it counts only once it is read.
  if (target && !isInDoubt)
    Object.assign(target, {
      seen: Math.min(from, to),
      resize: { ...resized(target, from, to, now), isUnmarked: target.resize?.isUnmarked },
    });
}
