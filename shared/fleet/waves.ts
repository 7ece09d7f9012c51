import type { MemberOutcome, Rollout } from '../spec/api-fleet.ts';
import { addressOf } from '../spec/group-id.ts';
import { resolveCount } from '../spec/policy.ts';

export interface Standing {
  id: string;
  outcome: MemberOutcome;
  /** It has no new Ready node to show: it waits for capacity, or has none for another reason. */
  unproven?: 'parked' | 'empty';
}

export interface Course {
  /** The positions of the groups that may start now. */
  start: number[];
  wave: { current: number; total: number };
  /** Why the groups that still wait will not start. */
  halt?: string;
}

/** Where each wave ends, among `changing` groups. */
function waveEnds(changing: number, canary: number, waveSize: number): number[] {
  const ends = [];
  for (let end = canary || waveSize; end < changing; end += waveSize) ends.push(end);
  return [...ends, changing];
}

function whyHalted(changing: Standing[], canary: number, budget: number): string | undefined {
  const isFailed = ({ outcome }: Standing) => outcome === 'failed';
  const failedCanary = changing.slice(0, canary).find(isFailed);
  if (failedCanary) return `The canary ${failedCanary.id} failed.`;
  const parkedCanary = changing.slice(0, canary).find(({ unproven }) => unproven === 'parked');
  if (parkedCanary) return `The canary ${parkedCanary.id} waits for capacity, and has proved nothing.`;
  const failures = changing.filter(isFailed).length;
  return failures > budget ? `${failures} of the groups failed, and the failure budget is ${budget}.` : undefined;
}

function withinCap(wave: (Standing & { position: number })[], concurrency: number): number[] {
  const busy = new Map<string, number>();
  const takeSlot = (id: string): boolean => {
    const { account, region } = addressOf(id);
    const taken = busy.get(`${account}/${region}`) ?? 0;
    busy.set(`${account}/${region}`, taken + 1);
    return taken < concurrency;
  };
  for (const { id, outcome } of wave) if (outcome === 'running') takeSlot(id);
  return wave.filter(({ id, outcome }) => outcome === 'waiting' && takeSlot(id)).map(({ position }) => position);
}

/** A group that needed no change proves nothing, nor does a canary with no new node, so the next takes its place. */
export function courseOf(members: Standing[], rollout: Required<Rollout>): Course {
  const total = members.length;
  const canary = resolveCount(rollout.canary, total, Math.ceil);
  let canariesLeft = canary;
  const changing = members
    .map((member, position) => ({ ...member, position }))
    .filter(
      ({ outcome, unproven }) =>
        outcome !== 'unchanged' && (canariesLeft <= 0 || (unproven !== 'empty' && canariesLeft--)),
    );
  const ends = waveEnds(changing.length, canary, resolveCount(rollout.waveSize, total, Math.ceil) || total);

  const firstOpen = changing.findIndex(({ outcome }) => outcome !== 'succeeded' && outcome !== 'failed');
  const index = firstOpen < 0 ? ends.length - 1 : ends.findIndex((end) => firstOpen < end);
  const wave = { current: index + 1, total: ends.length };

  const halt = whyHalted(changing, canary, resolveCount(rollout.failureBudget, total, Math.floor));
  if (halt) return { start: [], wave, halt };
  return { start: withinCap(changing.slice(0, ends[index]), rollout.concurrency), wave };
}
