import { type Cluster, DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { baseDataOf, withBaseChoices } from '../../plan/base-template.ts';
import { targetCluster } from '../../plan/cluster.ts';
import type { Facts } from '../../plan/facts.ts';
import { regionIsReachable } from '../../plan/preflight/partition.ts';
import type { PlanContext } from '../../plan/types.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { cached } from '../cache.ts';
import type { Aws } from '../clients.ts';
import { unlessMissing } from '../errors.ts';
import { discoverReservations } from '../reservations/discover.ts';
import { discoverAccountDefaults } from './account-defaults.ts';
import { discoverBoundary } from './boundary.ts';
import { discoverIdentity } from './identity.ts';
import { discoverImages } from './images.ts';
import { LIFETIMES } from './lookup.ts';
import { discoverMachines } from './machines.ts';
import { discoverNetwork } from './network.ts';
import { discoverQuotas } from './quotas.ts';
import { discoverBaseTemplate, discoverReferences } from './references.ts';

const UNREAD: Omit<Facts, 'machines'> = {
  network: { zones: [], subnets: [], routeTables: [] },
  images: {},
  identity: {},
  defaults: {},
  references: { securityGroups: {}, snapshots: {}, keys: {} },
  quotas: {},
  reservations: { reservations: [], occupied: {}, ending: {}, instances: 0 },
};

const NO_MACHINES: Facts['machines'] = { types: {}, offerings: {}, knownNames: [] };

export const describeCluster = (aws: Aws, name: string): Promise<Cluster | undefined> =>
  cached(aws, `cluster ${name}`, LIFETIMES.changing, async () => {
    return (await unlessMissing(aws.client(EKSClient).send(new DescribeClusterCommand({ name }))))?.cluster;
  });

/** Reads all that `plan` needs, and writes nothing. What depends on nothing else is read side by side. */
export async function discover(aws: Aws, request: Spec, context: PlanContext): Promise<Facts> {
  if (regionIsReachable(request, context).length > 0) return { ...UNREAD, machines: NO_MACHINES };
  const baseTemplate = await discoverBaseTemplate(aws, request, context.pins);
  const base = baseDataOf(baseTemplate);
  const spec = withBaseChoices(request, base);
  const [cluster, machines] = await Promise.all([
    spec.kubeadm ? undefined : describeCluster(aws, spec.cluster.name),
    discoverMachines(aws, spec, context.pins),
  ]);

  const version = targetCluster(spec, cluster)?.version;
  // A vended account is asked again and again until its cluster exists.
  if (version === undefined) return { cluster, baseTemplate, machines, ...UNREAD };

  const [network, images, identity, boundary, defaults, quotas, reservations] = await Promise.all([
    discoverNetwork(aws, spec, cluster),
    discoverImages(aws, spec, { machines, version, context }),
    discoverIdentity(aws, spec, cluster),
    discoverBoundary(aws, spec, context),
    discoverAccountDefaults(aws, spec, base),
    discoverQuotas(aws, spec, machines, context),
    discoverReservations(aws, spec, context),
  ]);
  const references = await discoverReferences(aws, spec, { base, images, defaults });
  return {
    cluster,
    baseTemplate,
    machines,
    network,
    images,
    identity,
    boundary,
    defaults,
    references,
    quotas,
    reservations,
  };
}
