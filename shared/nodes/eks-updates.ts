import type { Update } from '@aws-sdk/client-eks';
import pMap from 'p-map';
import { unlessFailed } from '../aws/errors.ts';
import { endedUpdate, refOf } from '../group/units.ts';
import { openCluster } from '../kube/cluster.ts';
import { evictPods } from '../kube/drain.ts';
import type { KubeNode } from '../kube/types.ts';
import { healthIssue } from '../resources/launch-failures.ts';
import type { LiveUnit, UnitName } from '../resources/live-unit.ts';
import { runningIn } from '../resources/live-unit.ts';
import { describeUpdate } from '../resources/managed-node-group.ts';
import type { Scope } from '../resources/scope.ts';
import type { Run } from '../runs/run.ts';
import { saveUnit } from '../runs/run.ts';
import { failureFrom } from '../spec/errors.ts';
import { openUpdate } from '../store/group-record.ts';
import { findNodes } from './find-nodes.ts';

/** That EKS is being asked is on record first, since reads of the ASG cannot be believed while it works. */
export async function askEks(run: Run, unit: UnitName, ask: () => Promise<string | undefined>): Promise<void> {
  await saveUnit(run, unit, { update: {} });
  const id = await ask();
  if (id) await saveUnit(run, unit, { update: { id } });
}

/** EKS names at most the instances that it could not drain. */
async function blockedPods(scope: Scope, live: LiveUnit, { errors = [] }: Update): Promise<string[]> {
  const cluster = openCluster(scope.aws, scope.cluster);
  const named = errors.flatMap(({ resourceIds = [] }) => resourceIds);
  const own = runningIn(live).map(({ InstanceId = '' }) => InstanceId);
  const found = await findNodes(scope, own, { nodegroups: [live.name] });
  const nodes = own.flatMap((id) => found.get(id) ?? []);
  const suspects = nodes.filter(({ name, instanceId = '' }) => named.includes(instanceId) || named.includes(name));
  const tryDrain = async ({ name }: KubeNode) => (await evictPods(cluster, name, { isDryRun: true })).blocked;
  return (await pMap((suspects.length > 0 ? suspects : nodes).slice(0, 50), tryDrain, { concurrency: 8 })).flat();
}

/** Whether EKS is still at work on the unit. A group that reads ACTIVE does not prove that its update worked. */
export async function followUpdate(run: Run, scope: Scope, live: LiveUnit): Promise<boolean> {
  const update = openUpdate(refOf(run.record, live));
  if (!update) return false;
  const described = update.id ? await describeUpdate(scope, live.name, update.id) : undefined;
  if (described ? described.status === 'InProgress' : live.nodegroup?.status === 'UPDATING') return true;

  const hasRolled = described?.status === 'Successful' && described.type === 'VersionUpdate';
  const ending = described?.type === 'ConfigUpdate' ? undefined : endedUpdate(run.record, live);
  await saveUnit(run, live, { update: ending, ...(hasRolled && { verifiedFor: run.generation }) });
  if (!described || described.status === 'Successful') return false;

  const ended = {
    class: 'Conflict',
    code: 'UpdateFailed',
    message: `The update of ${live.name} ended as ${described.status}.`,
  } as const;
  const cause = healthIssue(described.errors) ?? ended;
  const pods =
    cause.code === 'PodEvictionFailure' ? await unlessFailed(blockedPods(scope, live, described)) : undefined;
  throw failureFrom({ ...cause, message: [cause.message, ...(pods?.slice(0, 3) ?? [])].join('; ') });
}
