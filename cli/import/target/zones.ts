import type { Preview } from '../../../shared/spec/change.ts';
import { warning } from '../../../shared/spec/problem.ts';
import { isPast } from '../../../shared/spec/status.ts';
import type { ApiClient } from '../../client/api-client.ts';
import { statusesOf } from '../../follow/groups.ts';
import type { CheckedGroup } from '../../input/check.ts';

/** Zones that only the importer has inferred must not move a group that exists, which would replace it. */
export async function keepLiveZones(api: ApiClient, groups: CheckedGroup[]): Promise<void> {
  const concerned = groups.filter(({ zonesFrom, id }) => zonesFrom === 'default' && id);
  if (concerned.length === 0) return;
  const statuses = await statusesOf(
    api,
    concerned.map(({ id = '' }) => id),
  );
  for (const group of concerned) {
    const status = statuses.find(({ id, state }) => id === group.id && !isPast(state));
    const live = status?.zones?.toSorted().join(', ');
    if (!live || !group.spec || live === group.spec.zones?.toSorted().join(', ')) continue;
    const message = `The group stays in ${live}, where it already is. To move it, name its zones or subnets in the file.`;
    group.findings.push(warning('ZonesKept', '', message));
    delete group.request.zones;
    group.spec = { ...group.spec, zones: undefined };
  }
}

const lacksAType = (preview: Preview | undefined): boolean =>
  preview?.problems.some(({ code, severity }) => code === 'InstanceTypeNotOffered' && severity === 'error') ?? false;

/** eksctl passes over those of the cluster's zones that do not offer a group's instance types. */
export async function skipZonesWithoutTypes(api: ApiClient, groups: CheckedGroup[]): Promise<void> {
  const concerned = groups.filter(({ zonesFrom, spec }) => zonesFrom === 'cluster' && spec);
  if (concerned.length === 0) return;
  const previews = await api.plan(concerned.map(({ request }) => request));
  for (const group of concerned.filter((_group, index) => lacksAType(previews[index]))) {
    const all = group.spec?.zones ?? [];
    const alone = await api.plan(all.map((zone) => ({ ...group.request, zones: [zone] })));
    const zones = all.filter((_zone, index) => !lacksAType(alone[index]));
    if (zones.length === 0 || !group.spec) continue;
    const skipped = all.filter((zone) => !zones.includes(zone)).join(', ');
    group.findings.push(
      warning('ZonesSkipped', '', `The group leaves out ${skipped}, where an instance type is not offered.`),
    );
    group.request.zones = zones;
    group.spec = { ...group.spec, zones };
  }
}
