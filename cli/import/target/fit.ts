import type { CheckedGroup } from '../../input/check.ts';
import type { Session } from '../../session/session.ts';
import type { Target } from '../../session/target.ts';
import { dropForbiddenAddons } from './addons.ts';
import { assumeClusters } from './cluster.ts';
import { keepLiveZones, skipZonesWithoutTypes } from './zones.ts';

/** Importing is offline. What it adds unasked is settled here, where the target can be asked. */
export async function fitImports({ flags }: Session, target: Target, groups: CheckedGroup[]): Promise<void> {
  if (flags.target === 'sandbox') await assumeClusters(target, groups);
  await keepLiveZones(target.api, groups);
  await skipZonesWithoutTypes(target.api, groups);
  await dropForbiddenAddons(target.api, groups);
}
