import type { Item } from '../../sandbox/engine/dynamodb.ts';
import type { EngineState } from '../../sandbox/engine/engine.ts';
import { statusOf } from '../../shared/group/status.ts';
import type { GroupStatus } from '../../shared/spec/status.ts';
import { groupIn, groupKey } from '../../shared/store/groups.ts';

/** Follows the groups as they are written, so that waiting for one makes no call that a test could see or break. */
export function watchTable(saved: Record<string, Item> = {}) {
  const groups = new Map<string, GroupStatus>();
  const unsettled = new Set<string>();
  const waiters: (() => void)[] = [];

  function note(item: Item | undefined) {
    if (item?.sk?.S !== groupKey('').sk || !item.pk?.S?.startsWith(groupKey('').pk)) return;
    const status = statusOf(groupIn(item as never));
    groups.set(status.id, status);
    if (status.settled) unsettled.delete(status.id);
    else unsettled.add(status.id);
  }
  Object.values(saved).forEach(note);

  function wake() {
    for (const waiter of waiters.splice(0)) waiter();
  }

  return {
    groups,
    unsettled,
    nextChange: () => new Promise<void>((resolve) => waiters.push(resolve)),
    onChange(collection: keyof EngineState, _key: string, value: object | undefined) {
      if (collection === 'items') note(value as Item);
      wake();
    },
    wake,
  };
}
