import { warning } from '../../../shared/spec/problem.ts';
import type { ApiClient } from '../../client/api-client.ts';
import { statusesOf } from '../../follow/groups.ts';
import type { CheckedGroup } from '../../input/check.ts';

/** Zones that only the importer has inferred must not move a group that exists, which would replace it. */
export async function keepLiveZones(api: ApiClient, groups: CheckedGroup[]): Promise<void> {
  const concerned = groups.filter(({ infersZones, id }) => infersZones && id);
  if (concerned.length === 0) return;
  const statuses = await statusesOf(
    api,
    concerned.map(({ id = '' }) => id),
  );
  for (const group of concerned) {
    const status = statuses.find(({ id, state }) => id === group.id && state !== 'Deleted');
    const live = status?.zones?.toSorted().join(', ');
    if (!live || !group.spec || live === group.spec.zones?.toSorted().join(', ')) continue;
    const message = `The group stays in ${live}, where it already is. To move it, name its zones or subnets in the file.`;
    group.findings.push(warning('ZonesKept', '', message));
    delete group.request.zones;
    group.spec = { ...group.spec, zones: undefined };
  }
}
