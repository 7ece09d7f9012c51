import { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { unlessMissing } from '../aws/errors.ts';
import { isSameUnit } from '../group/held-units.ts';
import type { Cluster } from '../kube/cluster.ts';
import { discoveryTags } from '../plan/units/autoscaler.ts';
import { retagAsg } from '../resources/asg-tags.ts';
import { deleteAsg, resizeAsg } from '../resources/auto-scaling-group.ts';
import { healthIssue } from '../resources/launch-failures.ts';
import { deleteManagedGroup } from '../resources/managed-node-group.ts';
import type { Scope } from '../resources/scope.ts';
import { briskly, secondsStill } from '../runs/pace.ts';
import { failureFrom } from '../runs/perform.ts';
import { DONE, lookAgain, type Outcome, pending, type Run, save } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';
import { isOwnedBy } from '../spec/ownership.ts';
import { tagMap } from '../spec/tags.ts';
import type { UnitRef } from '../store/group-record.ts';
import { type Drained, drain, emptyAmong, keepPodsOff, removalBatch, waitsForEmpty, watchDrains } from './drain.ts';
import { type Member, membersOf, type Survey, type SurveyedUnit } from './survey.ts';
import { terminate } from './terminate.ts';
import { waitForSight } from './unverified.ts';

/** AWS's reads can miss what was made a moment ago, so absence is believed only this long after the run began. */
const SETTLE_SECONDS = 15;
const DELETE_SECONDS = 60 * 60;

export const canBelieveAbsence = ({ record }: Run): boolean =>
  Date.now() - (record.owner?.claimedAt ?? 0) >= SETTLE_SECONDS * 1000;

/** A cluster that was made again under the same name has another endpoint, and none of the group's nodes. */
export async function isClusterGone({ aws, cluster }: Scope): Promise<boolean> {
  if (cluster.auth !== 'eks') return false;
  const found = await unlessMissing(aws.client(EKSClient).send(new DescribeClusterCommand({ name: cluster.name })));
  return found?.cluster?.endpoint !== cluster.endpoint;
}

async function clear(run: Run, cluster: Cluster, members: Member[]): Promise<Drained> {
  const { spec, progress } = run.record;
  if (!waitsForEmpty(run)) return drain(run, cluster, members, removalBatch(spec, progress.retiringSize ?? 0));
  await keepPodsOff(cluster, members, 'taint');
  return { emptied: await emptyAmong(cluster, members), busy: [] };
}

async function deleteUnit(run: Run, scope: Scope, { live }: SurveyedUnit): Promise<void> {
  const { nodegroup } = live;
  const wasAsked = run.record.progress.deletionsAsked?.includes(live.name);
  const issue = nodegroup?.status === 'DELETE_FAILED' && wasAsked && healthIssue(nodegroup.health?.issues);
  if (issue)
    throw failureFrom({ ...issue, class: 'Conflict', nextAction: 'Remove what EKS names, then repeat the command.' });

  if (!(await (nodegroup ? deleteManagedGroup(scope, nodegroup) : deleteAsg(scope, live.name)))) return;
  const { held, progress } = run.record;
  await save(run, {
    held: held.map((unit) => (isSameUnit(unit, live) ? { ...unit, deleting: true } : unit)),
    progress: { ...progress, deletionsAsked: [...new Set([...(progress.deletionsAsked ?? []), live.name])] },
  });
}

/** An empty node is paid for like any other, so it does not wait for the slowest of its group. */
async function release(run: Run, scope: Scope, { live }: SurveyedUnit, emptied: Member[]): Promise<void> {
  // The member role may not touch a managed group's ASG that has yet to be tagged.
  if (!live.asg || !isOwnedBy(tagMap(live.asg.Tags), scope.owner)) return;
  // Or Cluster Autoscaler would answer each eviction with one more node to drain.
  const discovery = Object.keys(discoveryTags(scope.cluster.name)).map((key) => `tag ${key}`);
  await retagAsg({ ...scope, withdrawn: new Set(discovery) }, live.asg);
  if (emptied.length === 0) return;
  if (live.size.min > 0) await resizeAsg(scope, live.asg.AutoScalingGroupName ?? '', { min: 0 });
  await terminate(
    run,
    scope,
    emptied.map(({ instanceId }) => ({ instanceId, decrement: true })),
  );
}

/** Drains and deletes units, and drops each from the record once it is gone. */
export async function retire(run: Run, scope: Scope, refs: UnitRef[], surveyed: Survey): Promise<Outcome> {
  const present = surveyed.units.filter(({ live }) => refs.some((ref) => isSameUnit(ref, live)));
  const isGone = (ref: UnitRef) =>
    !present.some(({ live }) => isSameUnit(ref, live)) && (ref.deleting || ref.served || canBelieveAbsence(run));
  const gone = refs.filter(isGone);
  const standing = present.filter(({ live }) => !live.deleting);
  const members = membersOf(standing);
  await save(run, {
    held: run.record.held.filter((held) => !gone.some((ref) => isSameUnit(ref, held))),
    progress: { ...run.record.progress, retiringSize: Math.max(run.record.progress.retiringSize ?? 0, members.length) },
  });
  if (gone.length === refs.length) return DONE;

  const { blind } = surveyed;
  if (blind && members.length > 0 && !run.record.request.force && !(await isClusterGone(scope)))
    return waitForSight(run, blind);
  const askedBefore = run.record.progress.deletionsAsked?.length;
  const { emptied, busy } = await clear(run, surveyed.cluster, members);
  for (const unit of standing) {
    const ofUnit = unit.members.filter((member) => emptied.includes(member));
    await (ofUnit.length === unit.members.length ? deleteUnit(run, scope, unit) : release(run, scope, unit, ofUnit));
  }

  const names = refs.map(({ name }) => name).join(', ');
  const isDraining = emptied.length < members.length;
  if (!isDraining && secondsStill(run) > DELETE_SECONDS) {
    throw new Failure('Conflict', 'DeletionStuck', `AWS has not finished deleting ${names} in an hour.`, {
      nextAction: 'Look for lifecycle hooks or termination protection on its instances, then repeat the command.',
    });
  }
  const draining = (await watchDrains(run, busy)) ?? (isDraining ? `the nodes of ${names} to empty` : undefined);
  if (draining) return pending(draining, briskly(run));
  const hasJustAsked = run.record.progress.deletionsAsked?.length !== askedBefore;
  return hasJustAsked ? lookAgain(`AWS to delete ${names}`) : pending(`AWS to delete ${names}`, briskly(run));
}
