import { lagOf, shownMoment } from '../aws/lag.ts';
import { own } from '../aws/state/wire.ts';
import type { Kube, Node } from './state.ts';

export function rememberNode({ context, state }: Kube, node: Node): void {
  const machine = own(state.machines, node.metadata.name);
  const lag = lagOf(context);
  if (!machine || lag === 0) return;
  const past = machine.past ?? [];
  const oldestShown = past.findLastIndex(({ from }) => from <= context.now - lag);
  machine.past = [...past.slice(Math.max(0, oldestShown)), { from: context.now, node: structuredClone(node) }];
}

/** A list has every node that exists, but each as it was a while ago. One that is newer has no status yet. */
export function listedNode({ context, state }: Kube, node: Node): Node {
  const machine = own(state.machines, node.metadata.name);
  const moment = shownMoment(context);
  if (!machine?.past || moment === context.now) return node;
  const earlier = machine.past.findLast(({ from }) => from <= moment)?.node;
  return earlier ?? (machine.registeredAt > moment ? { ...node, status: undefined } : node);
}
