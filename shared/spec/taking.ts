import type { Preview, Taking } from './change.ts';
import { counted } from './counted.ts';
import { sum } from './sum.ts';

export const takingOf = ({ changes }: Pick<Preview, 'changes'>): Taking => ({
  replaced: sum(changes.map(({ nodesReplaced = 0 }) => nodesReplaced)),
  removed: sum(changes.map(({ nodesRemoved = 0 }) => nodesRemoved)),
});

export const takesNodes = ({ changes }: Pick<Preview, 'changes'>): boolean =>
  changes.some(({ nodesReplaced, nodesRemoved, nodesRebooted }) => nodesReplaced || nodesRemoved || nodesRebooted);

/** How a plan goes beyond the one that was reviewed, if it does. */
export function beyondReview(preview: Pick<Preview, 'changes'>, reviewed: Taking): string | undefined {
  const { replaced, removed } = takingOf(preview);
  if (removed > reviewed.removed)
    return `It would now remove ${counted(removed, 'node')}, and ${reviewed.removed} were reviewed.`;
  return replaced > reviewed.replaced
    ? `It would now replace ${counted(replaced, 'node')}, and ${reviewed.replaced} were reviewed.`
    : undefined;
}
