import { cached } from '../aws/cache.ts';
import type { Aws } from '../aws/clients.ts';
import { LIFETIMES } from '../aws/discover/lookup.ts';
import { idOf } from '../plan/names.ts';
import { asgsOfCluster } from '../resources/cluster-asgs.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { selfManagedUnitOf } from '../resources/live-unit.ts';
import { NAME_TAKEN_ADVICE } from '../resources/scope.ts';
import { Failure } from '../spec/errors.ts';
import { GROUP_TAG, INSTALLATION_TAG } from '../spec/ownership.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { groupNameOf } from './identify.ts';

/** Refuses a new group beside a running one that another tool or installation made from the same description. */
export async function assertNoTwin(aws: Aws, spec: Spec): Promise<void> {
  const { account, region, name: cluster } = spec.cluster;
  const asgs = await cached(aws, `asgs of ${cluster}`, LIFETIMES.changing, () => asgsOfCluster(aws, cluster));
  const units = asgs
    .map((asg) => selfManagedUnitOf('all', asg))
    .filter(({ tags }) => tags[INSTALLATION_TAG] !== aws.host.settings.installation);
  const isTwin = (unit: LiveUnit) => {
    const managed = unit.tags['eks:nodegroup-name'];
    if (!managed) return groupNameOf({ account, region, cluster }, unit) === spec.name;
    // A managed group of the same name as the planned one is a conflict in itself.
    return (
      unit.tags[GROUP_TAG] === idOf(spec) ||
      (managed === spec.name && (spec.type !== 'managed' || spec.layout !== 'shared'))
    );
  };
  const twin = units.find(isTwin);
  if (!twin) return;
  const installation = twin.tags[INSTALLATION_TAG];
  const whose = installation
    ? `belongs to ${idOf(spec)} of the installation ${installation}`
    : 'was not made by this installation';
  const message = `The cluster runs a group ${spec.name} already, as ${twin.tags['eks:nodegroup-name'] ?? twin.name}, which ${whose}.`;
  throw new Failure('Conflict', 'NameTaken', message, { nextAction: NAME_TAKEN_ADVICE });
}
