import pMap from 'p-map';
import { cached } from '../aws/cache.ts';
import { type Aws, connect } from '../aws/clients.ts';
import { classify, unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { openCluster } from '../kube/cluster.ts';
import { listNodes } from '../kube/nodes.ts';
import type { KubeNode } from '../kube/types.ts';
import { DEVICE_SECONDS } from '../nodes/trouble.ts';
import { digest } from '../plan/digest.ts';
import type { ClusterAccess } from '../plan/types.ts';
import { ownAsgs } from '../resources/cluster-asgs.ts';
import { readEc2Troubles } from '../resources/instance-status.ts';
import { addressOf } from '../spec/group-id.ts';
import { byGroupTag } from '../spec/ownership.ts';
import { type GroupRecord, hasServed } from '../store/group-record.ts';
import { putItem, queryItems } from '../store/items.ts';
import { isHealers } from '../store/ledger.ts';
import type { Job } from './by-account.ts';
import { examineGroup } from './examine.ts';
import { orSkip, type Tally } from './tally.ts';

const WATCH = 'watch';
const HOUR_SECONDS = 3600;
const SWEEP_MS = 5 * 60_000;
/** Under these, a group is not yet or no longer to be kept healthy. */
const NOT_OURS = ['adopt', 'release', 'delete'];
const GROUPS_AT_ONCE = { concurrency: 4 };

/** What a cluster's nodes were like when its groups were last read, as digests. */
interface Seen {
  cluster: string;
  all: string;
  groups: Record<string, string>;
}

/** All of a node that bears on its health. Its age does, since a young one is given time for its devices. */
const vitalsOf = ({ instanceId, createdAt, failing, allocatable, retiring }: KubeNode) => [
  instanceId,
  failing.map(({ type, status, reason }) => [type, status, reason]),
  Object.entries(allocatable).filter(([name]) => name.includes('/')),
  retiring,
  Date.now() > createdAt + DEVICE_SECONDS * 1000,
];

const standingOf = ({ id, desired, owner }: GroupRecord) => [id, desired.generation, Boolean(owner)];

/** Its waits run out, and its stops are lifted, while its nodes stay as they are. */
const isInCare = ({ health, disruptions }: GroupRecord): boolean =>
  Boolean(health) || Object.values(disruptions).some(isHealers);

/** Each account and region has its own sweep of the hour, so that the calls spread evenly. */
const isHourlyTurn = ({ account, region }: Aws): boolean =>
  (Math.floor(Date.now() / SWEEP_MS) + Number.parseInt(digest([account, region], 4), 16)) % 12 === 0;

/**
 * One list of the cluster's nodes tells whether anything has changed. Only then, or once an hour, is AWS asked, once for
 * all groups of the account and region. And only a group whose own nodes have changed is read in full.
 */
async function watchCluster(
  host: Host,
  cluster: string,
  groups: GroupRecord[],
  seen: Seen | undefined,
  tally: Tally,
): Promise<void> {
  const aws = connect(host, addressOf(cluster), 'read');
  const isHourly = isHourlyTurn(aws);
  const access = groups[0]?.inventory.cluster as ClusterAccess;
  const nodes = await unlessFailed(listNodes(openCluster(aws, access, HOUR_SECONDS)));
  const all = digest([nodes?.map(vitalsOf), groups.map(standingOf)], 16);
  const hasChanged = all !== seen?.all;
  // An instance that fails a status check is off the network, which its node shows within a minute.
  const isSuspect = !nodes?.every(({ ready }) => ready);
  if (!hasChanged && !isHourly && !isSuspect && !groups.some(isInCare)) return;

  const shared = <T>(what: string, read: (aws: Aws) => Promise<T>) =>
    cached(tally, `${what} ${aws.account} ${aws.region}`, Infinity, () => read(aws));
  // A member role may be older than the right to read status checks.
  const troubles = await shared('status', () => unlessFailed(readEc2Troubles(aws)));
  const asgs =
    hasChanged || isHourly || troubles?.size ? await shared('groups', () => ownAsgs(aws).then(byGroupTag)) : undefined;
  const byInstance = new Map(nodes?.map((node) => [node.instanceId, node]));
  const isClusterSick = nodes && nodes.filter(({ ready }) => !ready).length * 2 > nodes.length;
  const digests: Seen['groups'] = {};

  async function watchGroup(record: GroupRecord): Promise<void> {
    const { id, status } = record;
    const { name } = addressOf(id);
    const own = asgs && (asgs.get(id) ?? []);
    const instances = own?.flatMap(({ Instances = [] }) => Instances) ?? [];
    const vitals = instances.map(({ InstanceId, LifecycleState }) => {
      const node = byInstance.get(InstanceId);
      return [InstanceId, LifecycleState, node && vitalsOf(node), troubles?.get(InstanceId)];
    });
    // Without an ASG that bears its tag, any node of the cluster may be the group's.
    const sizes = own?.length ? own.map(({ DesiredCapacity }) => DesiredCapacity) : all;
    const now = own ? digest([standingOf(record), Boolean(nodes), sizes, vitals], 16) : seen?.groups[name];
    const isShort = isHourly && Boolean(status.nodes.ready < status.nodes.desired || status.reading?.trouble);
    if (now !== seen?.groups[name] || isShort || isInCare(record)) {
      const sick = await examineGroup(host, id, { troubles, isClusterSick }).catch(unlessWaking);
      tally.sickNodes += sick ?? record.health?.sickCount ?? 0;
      // Its own read may have failed or have been older than the list, or a node is still given time to join.
      const isFailing = instances.some(({ InstanceId }) => byInstance.get(InstanceId)?.failing.length);
      if (nodes && (sick === undefined || (sick === 0 && isFailing))) return;
    }
    if (now) digests[name] = now;
  }
  await pMap(groups, (record) => orSkip(tally, record.id, watchGroup(record)), GROUPS_AT_ONCE);

  // A group that could not be read is tried again at the next sweep.
  const found = { cluster, all: Object.keys(digests).length === groups.length ? all : '', groups: digests };
  if (digest(found) !== digest(seen ?? {}))
    await putItem(host, { pk: WATCH, sk: cluster }, found, { expiresInDays: 30 });
}

/** A relay that is waking is no skipped work: this very sweep has woken it. */
function unlessWaking(error: unknown): undefined {
  if (classify(error)?.code !== 'ClusterBusy') throw error;
}

/** For each cluster, the look at its groups' health that every sweep takes. */
export async function watchJobs(host: Host, groups: GroupRecord[], tally: Tally): Promise<Job[]> {
  const clusters = new Map<string, GroupRecord[]>();
  for (const record of groups.filter(
    (one) => hasServed(one) && one.inventory.cluster && !NOT_OURS.includes(one.operation?.kind ?? ''),
  )) {
    const cluster = record.id.slice(0, record.id.lastIndexOf('/'));
    clusters.set(cluster, [...(clusters.get(cluster) ?? []), record]);
  }
  if (host.settings.isLocal || clusters.size === 0) return [];
  const seen = new Map((await queryItems<Seen>(host, WATCH)).map((one) => [one.cluster, one]));
  return [...clusters].map(([subject, members]) => ({
    subject,
    run: () => orSkip(tally, subject, watchCluster(host, subject, members, seen.get(subject), tally)),
  }));
}
