import pMap from 'p-map';
import { classify } from '../aws/errors.ts';
import { roleNameOf } from '../group/inventory.ts';
import { readGroup } from '../group/reading.ts';
import { assertTagsShown, isSameUnit, TAKEN_OVER } from '../group/units.ts';
import { READ_LAG_MS } from '../nodes/ledger.ts';
import type { Plan } from '../plan/types.ts';
import { retagAsg } from '../resources/asg-tags.ts';
import { removeDrainHook } from '../resources/drain-hook.ts';
import { retagEc2, tagsIn } from '../resources/ec2-tags.ts';
import { retagInstances, retagListed } from '../resources/instances.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { isLeavingAsg, observeAnyUnit, runningIn } from '../resources/live-unit.ts';
import { retagManagedGroup } from '../resources/managed-node-group.ts';
import { disown, findTagged, inEks } from '../resources/ownership.ts';
import type { Scope } from '../resources/scope.ts';
import { secondsSince } from '../runs/pace.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, operationOf, pending, planOf, save, saveUnit, scopeOf } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';
import { GROUP_TAG, isOwnedBy, ownershipTags } from '../spec/ownership.ts';
import { tagList, tagMap } from '../spec/tags.ts';
import { saveNodes } from '../store/group-items.ts';
import type { GroupRecord, ResourceRef } from '../store/group-record.ts';
import { emptyInventory } from '../store/group-record.ts';
import { addRoleUser, removeRoleUser } from '../store/role-users.ts';

/** Reads of tags lag by seconds. */
const PATIENCE_SECONDS = 300;

async function claimResource(scope: Scope, { units }: Plan, ref: ResourceRef): Promise<void> {
  const template = units.find(({ launchTemplate }) => launchTemplate.LaunchTemplateName === ref.name)?.launchTemplate;
  if (ref.kind === 'launch-template' && ref.id && template)
    return retagEc2(scope, [ref.id], { set: tagsIn(template), remove: [] });
  const resource = await findTagged(scope, ref);
  if (!resource || isOwnedBy(resource.tags, scope.owner)) return;
  // An entry that nodeyard did not make for this group serves others too.
  if (ref.kind !== 'access-entry' || resource.tags[GROUP_TAG] === scope.owner.groupId)
    await resource.tag(ownershipTags(scope.owner));
}

/** The ASG comes before its instances, so that none is launched untagged after they were listed. */
async function claimUnit(scope: Scope, plan: Plan, live: LiveUnit): Promise<string[]> {
  const unit = plan.units.find((one) => isSameUnit(one, live));
  const owned = ownershipTags(scope.owner);
  const propagated = tagList(owned).map((tag) => ({ ...tag, PropagateAtLaunch: true }));
  if (unit?.type === 'managed') await retagManagedGroup(scope, live, unit);
  else {
    if (live.nodegroup) await inEks(scope, live.nodegroup.nodegroupArn).tag(owned);
    if (live.asg) await retagAsg(scope, live.asg, unit?.input.Tags ?? propagated);
  }
  const ids = live.instances
    .filter((instance) => !isLeavingAsg(instance))
    .flatMap(({ InstanceId }) => InstanceId ?? []);
  await retagListed(scope, ids, { set: plan.instanceTags, remove: [] });
  return ids;
}

async function adopt(run: Run & { record: GroupRecord }): Promise<Outcome> {
  const { host, record } = run;
  const plan = await planOf(run, record.inventory.planId);
  const scope = scopeOf(run, plan);
  const lives = await pMap(record.inventory.units, async (ref) => {
    const live = await observeAnyUnit(scope, ref);
    if (live) return live;
    throw new Failure('Conflict', 'UnitMissing', `${ref.name} was deleted while it was being adopted.`);
  });
  const roleName = roleNameOf(plan);
  if (roleName) await addRoleUser(host, roleName, { groupId: record.id, access: plan.access });
  for (const ref of record.inventory.resources.filter(({ made }) => made)) await claimResource(scope, plan, ref);
  const tagged = (await pMap(lives, (live) => claimUnit(scope, plan, live), { concurrency: 1 })).flat();

  // The next request must not meet a read from before the tags, or an instance that was launched meanwhile.
  const reading = await readGroup(host, { ...record, operation: undefined }).catch((error) => {
    if (classify(error)?.code !== TAKEN_OVER) throw error;
  });
  const { units = [] } = reading?.observed ?? {};
  const isShown =
    units.length === lives.length &&
    units.every(
      ({ live }) =>
        isOwnedBy(tagMap(live.asg?.Tags), scope.owner) &&
        runningIn(live).every(({ InstanceId = '' }) => tagged.includes(InstanceId)),
    );
  if (!reading || !isShown) {
    if (secondsSince(run.record.owner?.claimedAt ?? 0) < PATIENCE_SECONDS) return pending('AWS to show the tags', 3);
    throw new Failure(
      'Conflict',
      'TagsNotShown',
      'The ownership tags do not stay. Something else may be taking them off.',
    );
  }
  await saveNodes(host, record.id, reading.nodes);
  await save(run, ({ status, inventory }) => {
    Object.assign(status, reading.status);
    for (const ref of inventory.units) ref.adoptedAt = Date.now();
  });
  return DONE;
}

/** Each resource is judged by its own tags, so a repeat finds what is left, and another installation's stay. */
async function release(run: Run): Promise<Outcome> {
  const { host, record } = run;
  const bare = scopeOf(run);
  const scope = { ...bare, withdrawn: new Set(Object.keys(ownershipTags(bare.owner)).map((key) => `tag ${key}`)) };
  for (const ref of record.inventory.units) {
    const live = await observeAnyUnit(scope, ref);
    if (live) assertTagsShown(ref, live);
    await saveUnit(run, ref, { adoptedAt: undefined });
    const { asg, nodegroup } = live ?? {};
    if (asg && isOwnedBy(tagMap(asg.Tags), scope.owner)) {
      if (!nodegroup) await removeDrainHook(scope, ref.name);
      await retagAsg(scope, asg);
    }
    if (nodegroup) await disown(scope, inEks(scope, nodegroup.nodegroupArn, nodegroup.tags));
  }
  await retagInstances(scope, {});
  for (const ref of record.inventory.resources) {
    await disown(scope, await findTagged(scope, ref));
    if (ref.kind === 'node-role') await removeRoleUser(host, ref.name, record.id);
  }
  await save(run, (newest) => Object.assign(newest, { inventory: emptyInventory() }));
  return DONE;
}

/** Puts the ownership tags on a running group, or takes them and the drain hook off. It makes no other change. */
export async function transfer(run: Run & { record: GroupRecord }): Promise<Outcome> {
  if (operationOf(run).kind === 'adopt') return adopt(run);
  return release(run).catch((error) => {
    // The member role may touch only what has the tags, so it is denied a repeat of the call that took them off.
    if (classify(error)?.name !== 'Denied' || Date.now() > operationOf(run).startedAt + READ_LAG_MS) throw error;
    return pending('AWS to show the tags gone', 10);
  });
}
