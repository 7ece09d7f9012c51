import { counted } from '../../spec/counted.ts';
import type { Grant } from './grants.ts';
import type { PooledGroup } from './pooled-group.ts';
import type { Intent } from './round.ts';

const about = (group: PooledGroup, kind: Intent['kind'], reservations: string[], reason: string): Intent => ({
  kind,
  group: group.id,
  reservations,
  slots: 0,
  disruptedNodes: 0,
  reason,
});

function explainGrant({ claim, batch, how, reservation, movedTo }: Grant, count: number): [Intent['kind'], string] {
  const { floor, priority, kept } = claim;
  const standing = kept < floor ? `floor ${floor}, priority ${priority}` : `priority ${priority}`;
  const slots = `${counted(count, 'slot')} of ${movedTo ?? reservation} (${standing})`;
  const source = batch.nodes[0]?.reservationId;
  if (batch.kind === 'growth') return ['grow', `It grows into ${slots}, which no group needs.`];
  if (batch.kind === 'waiting') return ['assign', `Nodes that wait for capacity get ${slots}.`];
  if (batch.kind === 'held') return ['relocate', `Nodes move to ${slots}, so that another group can use ${source}.`];
  if (batch.kind === 'ending') {
    const way = how === 'replaced' ? 'are replaced in' : 'will be moved by EC2 into';
    return ['leave-ending', `${source} ends soon, and its nodes ${way} ${slots}.`];
  }
  return how === 'replaced'
    ? ['replace-on-demand', `On-Demand nodes are drained and replaced in ${slots}, which ends paying twice.`]
    : ['assign', `On-Demand nodes move into ${slots} as they run, which ends paying twice.`];
}

export function grantIntent(grant: Grant, count = grant.count): Intent {
  const [kind, reason] = explainGrant(grant, count);
  const intent = about(grant.claim.group, kind, [grant.movedTo ?? grant.reservation], reason);
  return { ...intent, slots: count, disruptedNodes: grant.how === 'replaced' ? count : 0 };
}

export function moveIntent({ claim, reservation, movedTo = '' }: Grant, slots: number): Intent {
  const reason = `The group cannot launch into ${reservation}, so ${counted(slots, 'free slot')} go to ${movedTo}.`;
  return { ...about(claim.group, 'move-slots', [reservation, movedTo], reason), slots };
}

export function preemptIntent(group: PooledGroup, reservation: string, slots: number, taker: PooledGroup): Intent {
  const reason = `It is preemptible, and gives ${counted(slots, 'slot')} of ${reservation} to ${taker.id}.`;
  return { ...about(group, 'preempt', [reservation], reason), slots, disruptedNodes: slots };
}

export function zoneIntent(group: PooledGroup, zoneId: string): Intent {
  const reason = `The pool's idle slots are in ${zoneId}, so the group moves there, in a drained replacement.`;
  return { ...about(group, 'relocate', [], reason), disruptedNodes: group.nodes.length };
}

export function shrinkIntent(group: PooledGroup, count: number, disruptedNodes: number): Intent {
  const reason = `It grew into idle slots that are gone, and sheds ${counted(count, 'node')}.`;
  return { ...about(group, 'shrink', [], reason), disruptedNodes };
}

export const rationIntent = (group: PooledGroup, count: number): Intent =>
  about(
    group,
    'ration',
    [],
    `Its size falls by ${counted(count, 'waiting node')} for a turn, so that it takes only its share.`,
  );

export const endRationIntent = (group: PooledGroup): Intent =>
  about(group, 'end-ration', [], `Its turn is over, and its size rises by ${counted(group.withheld, 'node')} again.`);

const WITHDRAWALS = {
  reoffer: 'is withdrawn and then given again: EC2 moves running nodes only into a reservation that is added.',
  fence: "is withdrawn, so that the group does not take another's slots.",
  untagged: "no longer has the pool's tags. Nodes that are in it stay.",
};

export const withdrawIntent = (group: PooledGroup, reservation: string, why: keyof typeof WITHDRAWALS): Intent =>
  about(group, 'withdraw', [reservation], `${reservation} ${WITHDRAWALS[why]}`);

export const restoreIntent = (group: PooledGroup, reservation: string): Intent =>
  about(group, 'assign', [reservation], `It has nodes in ${reservation}, whose replacements must be able to go there.`);
