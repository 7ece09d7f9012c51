import { readFileSync } from 'node:fs';
import { holding, pooled, reservation } from '../capacity/reserved.ts';
import { group } from './group.ts';
import type { openYard } from './open-yard.ts';

const sample = (name: string) =>
  JSON.parse(readFileSync(new URL(`../../events/${name}.json`, import.meta.url), 'utf8'));

/** A day in which every function of the stack is called at least once. */
export async function useEveryFunction(yard: Awaited<ReturnType<typeof openYard>>) {
  await yard.apply(group({ name: 'training', type: 'self-managed', instanceTypes: ['p5.48xlarge'], efa: true }));
  yard.aws.addWorld({ incidents: [{ group: 'training', kind: 'scale-in' }] });
  await yard.advance(1);
  yard.stopExecution();
  await yard.advance(200);
  await yard.follow(yard.api.releaseGroup(yard.idOf('training')));
  await yard.api.adoptGroups({ cluster: group().cluster });
  await yard.settle();
  await yard.delete('training');

  // A stopped run is recovered, and a newer request takes over from the next.
  await yard.submit(group());
  await yard.advance(10);
  yard.stopExecution();
  await yard.advance(10);
  await yard.apply(group({ labels: { team: 'research' } }));

  yard.aws.addWorld({ badImages: ['ami-0bad0bad0bad0bad0'] });
  await yard.apply(group({ name: 'broken', type: 'self-managed', image: { id: 'ami-0bad0bad0bad0bad0' } }));
  await yard.apply(group({ name: 'undone', type: 'self-managed' }));
  await yard.apply(group({ name: 'undone', type: 'self-managed', image: { id: 'ami-0bad0bad0bad0bad0' } }));
  yard.aws.addWorld({ shortages: [{ instanceType: 'c6i.large' }] });
  await yard.apply(
    group({ name: 'short', instanceTypes: ['c6i.large'], capacity: { fallback: { instanceTypes: ['m6i.large'] } } }),
  );

  await yard.api.setFreeze({ frozen: true, reason: 'Month end' });
  await yard.emit(sample('control-tower-account-created'));
  await yard.settle();
  await yard.api.setFreeze({ frozen: false });
  await yard.advance(10);
  const fleet = yard.executions.findLast(({ stateMachine }) => stateMachine === 'fleet');
  await yard.invoke('fleet-continue', JSON.parse(fleet?.input ?? ''));
  yard.stopExecution(fleet);
  await yard.emit(sample('node-group-requested'));
  await yard.settle();

  yard.aws.addWorld(holding());
  await yard.apply(pooled('pooled', 2));
  await yard.emit(sample('capacity-block-delivered'));
  yard.aws.addWorld(holding(reservation(1, 2)));
  await yard.invoke('rebalance-schedule', { id: 'a-scheduled-event' });
  await yard.settle();
  await yard.invoke('sweeper');
}
