import type { Host } from '../aws/host.ts';
import type { Order } from '../plan/allocation/round.ts';
import type { Memory } from '../plan/allocation/survey.ts';
import { storedLedger } from './store.ts';

export function noteOrder(memory: Memory, { group, intents, desired, grown, withheld, loan, reoffer }: Order): void {
  memory.disruptedNodes += intents.reduce((sum, { disruptedNodes }) => sum + disruptedNodes, 0);
  if (!memory.acted.includes(group)) memory.acted.push(group);
  if (grown > 0) memory.grown[group] = { nodes: grown, desired };
  else delete memory.grown[group];
  // One that has ended stays for the rest of the run, which rations a group only once.
  if (withheld > 0 || memory.rations?.[group])
    memory.rations = { ...memory.rations, [group]: { nodes: withheld, desired } };
  if (loan) memory.loans[group] = loan;
  if (reoffer) memory.reoffers[group] = reoffer;
}

/** It is saved after every round, so that a run which is stopped still starts its groups' cooldown. */
export function saveLedger(host: Host, memory: Memory): Promise<void> {
  const now = Date.now();
  const cooling = Object.entries(memory.actedAt).filter(([, at]) => now < at + host.config.rebalance.cooldown * 1000);
  const acted = memory.acted.map((group) => [group, now] as const);
  return storedLedger.write(host, {
    actedAt: Object.fromEntries([...cooling, ...acted]),
    grown: memory.grown,
    loans: memory.loans,
    rations: Object.fromEntries(Object.entries(memory.rations ?? {}).filter(([, { nodes }]) => nodes > 0)),
  });
}
