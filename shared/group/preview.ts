import pMap from 'p-map';
import { authorize } from '../access/authorize.ts';
import { keepProtected } from '../access/stored-group.ts';
import type { Aws } from '../aws/clients.ts';
import { classify, unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { checkCap } from '../cost/cap.ts';
import { fetchPricesAhead, withCost } from '../cost/plan-cost.ts';
import { isRequested } from '../nodes/budget.ts';
import { idsOf, nodesOf } from '../nodes/model.ts';
import { lacksDevices, observe } from '../nodes/observe.ts';
import { compact } from '../plan/compact.ts';
import { idOf } from '../plan/names.ts';
import type { Plan, Planned } from '../plan/types.ts';
import { hookWarnings } from '../resources/drain-hook.ts';
import { ownedInstances } from '../resources/instances.ts';
import { type LiveUnit, runningIn } from '../resources/live-unit.ts';
import { versionsOf } from '../resources/managed-node-group.ts';
import { memberAws } from '../runs/run.ts';
import type { Caller } from '../spec/caller.ts';
import type { Preview } from '../spec/change.ts';
import { hasErrors, problem, warning } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { sum } from '../spec/sum.ts';
import { takesNodes } from '../spec/taking.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { openUpdate } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import { assess } from './assess.ts';
import { asksFor, isSame, withSpec } from './intake/wishes.ts';
import { scopeFor } from './inventory.ts';
import { followsSpec } from './operation.ts';
import { compare, deletion, unitDeletion } from './preview/compare.ts';
import { withGoingNodes } from './preview/going-nodes.ts';
import { settingsChanges } from './preview/settings.ts';
import { stateOf, UPGRADE_WAITING } from './status.ts';
import { fitStoredPlan } from './stored-plan.ts';
import { isSameUnit, observeLive, refOf } from './units.ts';

export const ONLY_UNPROTECTED = 'OnlyUnprotected';

const NO_SWEEPER = warning(
  'NoAutoUpgrade',
  'image.autoUpgrade',
  'With --target local nothing runs between commands, so the group gets new images only from `nodeyard upgrade`.',
);

const onlyUnprotects = (earlier: Spec, spec: Spec): boolean =>
  earlier.deletionProtection && isSame({ ...earlier, deletionProtection: false }, spec);

export interface PreviewOptions {
  /** The group before the request. */
  current?: GroupRecord;
  /** Takes the plan in force where a run would, in place of a fresh one. */
  keepsPlan?: boolean;
  showUserData?: boolean;
}

/** Only a preview that somebody will read is priced, so that no change waits for a price. No function reaches JSON. */
type Unpriced = Preview & { price?(preview: Preview): Promise<Preview> };

async function planFor(aws: Aws, record: GroupRecord, live: LiveUnit[], keepsPlan = false): Promise<Planned> {
  const stored = keepsPlan && !record.desired.replan && (await loadPlan(aws.host, record, record.inventory.planId));
  if (!stored) return assess(aws, record, live);
  const { plan, problems, slots } = await fitStoredPlan(aws, record, stored, live);
  // The group itself may have filled the slots that were free when the plan was made.
  const held = sum(live.map((unit) => Math.max(unit.size.desired, runningIn(unit).length)));
  const freeSlots = slots === undefined ? undefined : Math.max(0, slots - held);
  return { plan: { ...plan, capacity: { ...plan.capacity, freeSlots, room: slots } }, problems };
}

/** EKS finishes a roll that it has begun, so a request finds the unit on that version, and without EKS's surge. */
async function afterEksRoll(host: Host, record: GroupRecord, live: LiveUnit): Promise<LiveUnit> {
  const { nodegroup, size, name } = live;
  const ref = refOf(record, live);
  const template = ref?.template;
  if (nodegroup?.status !== 'UPDATING' || !template || !openUpdate(ref)) return live;
  const unit = (await loadPlan(host, record, record.inventory.planId))?.units.find((one) => isSameUnit(one, live));
  if (unit?.type !== 'managed') return live;
  const { launchTemplate, ...release } = versionsOf(unit, template.version);
  return {
    ...live,
    nodegroup: {
      ...nodegroup,
      ...compact(release),
      launchTemplate: nodegroup.launchTemplate && { ...nodegroup.launchTemplate, ...launchTemplate },
    },
    templateVersion: launchTemplate ? template.version : live.templateVersion,
    size: { ...size, desired: Math.min(size.desired, record.sizes[name]?.seen ?? Infinity) },
  };
}

/** The instances that somebody has asked to be replaced, and those that lack a device which the plan requires. */
async function unwantedIn(aws: Aws, record: GroupRecord, plan: Plan): Promise<string[]> {
  const asked = Object.entries(record.disruptions).flatMap(([id, disruption]) => (isRequested(disruption) ? id : []));
  if (!plan.requiresDevices || record.inventory.units.length === 0) return asked;
  const { units } = await observe(scopeFor(aws, record, plan), record, { plan });
  return [...asked, ...idsOf(nodesOf(units).filter((node) => node.kube?.ready && lacksDevices(node)))];
}

async function changesTo(
  aws: Aws,
  record: GroupRecord,
  { current, keepsPlan, showUserData }: PreviewOptions,
): Promise<Partial<Unpriced>> {
  const live = await pMap(await observeLive(aws, record), (unit) => afterEksRoll(aws.host, current ?? record, unit));
  const { plan, problems } = await planFor(aws, record, live, keepsPlan);
  if (!plan) return { problems };
  const unwanted = await unwantedIn(aws, record, plan);
  const { changes, needsConsent, sizes, instances } = await compare(aws, record, plan, live, {
    showUserData,
    unwanted,
  });
  const isHeldBack = record.desired.paused && record.desired.replan && takesNodes({ changes });
  const exists = current && current.inventory.units.length > 0;
  return {
    changes: [...changes, ...(exists ? settingsChanges(current.desired.spec, record.desired.spec, changes) : [])],
    needsConsent,
    problems: [
      ...problems,
      ...(await hookWarnings(scopeFor(aws, record), plan, live)),
      ...(record.patching?.isUnderWay && takesNodes({ changes }) && isSame(current?.desired.spec, record.desired.spec)
        ? [UPGRADE_WAITING]
        : []),
      ...(aws.host.settings.isLocal && record.desired.spec.image.autoUpgrade ? [NO_SWEEPER] : []),
      ...(isHeldBack ? [warning('GroupPaused', '', 'The group is paused, so no node goes until it is resumed.')] : []),
    ],
    nodes: { ready: record.status.nodes.ready, desired: sum(sizes) },
    installSteps: plan.installSteps.length > 0 ? plan.installSteps : undefined,
    price: (preview) => withCost(aws, { record, current, plan, sizes, live, instances }, preview),
  };
}

/** What AWS refuses to show is the preview's problem. */
async function previewBy(
  host: Host,
  record: GroupRecord,
  look: (aws: Aws) => Promise<Partial<Unpriced>>,
): Promise<Preview> {
  const { id, desired, status } = record;
  const blank = { id, name: desired.spec.name, changes: [], needsConsent: [], problems: [], nodes: status.nodes };
  try {
    return { ...blank, ...(await look(memberAws(host, record, 'read'))) };
  } catch (error) {
    const failure = classify(error);
    if (!failure || failure.name === 'Transient') throw failure ?? error;
    const message = [failure.message, failure.nextAction].filter(Boolean).join(' ');
    return { ...blank, problems: [problem(failure.code, failure.code === 'NameTaken' ? 'name' : '', message)] };
  }
}

/** What a run would do with the record as it stands. It only reads. */
export async function previewRecord(host: Host, record: GroupRecord, options: PreviewOptions = {}): Promise<Preview> {
  const preview = await previewBy(host, record, (aws) => changesTo(aws, record, options));
  const { current } = options;
  if (!current || !hasErrors(preview.problems) || !onlyUnprotects(current.desired.spec, record.desired.spec))
    return preview;
  // A group that can no longer be planned, as in a cluster that is being deleted, must still be able to go.
  const reasons = preview.problems.map(({ message }) => message).join(' ');
  return {
    ...preview,
    changes: settingsChanges(current.desired.spec, record.desired.spec, []),
    problems: [warning(ONLY_UNPROTECTED, '', `The protection is lifted, and nothing else is done. ${reasons}`)],
  };
}

export const previewDeletion = (host: Host, record: GroupRecord): Promise<Preview> =>
  previewBy(host, record, async (aws) => ({
    changes: [...(await observeLive(aws, record)).map(unitDeletion), ...record.inventory.resources.map(deletion)],
    nodes: { ready: record.status.nodes.ready, desired: 0 },
    async price(preview) {
      const instances = await unlessFailed(ownedInstances(scopeFor(aws, record)));
      return instances ? withCost(aws, { record, sizes: [], live: [], instances }, preview) : preview;
    },
  }));

/** Adds what only a reader needs: the pods on the nodes that will go, and the cost. */
export async function forReview(host: Host, record: GroupRecord, { price, ...preview }: Unpriced): Promise<Preview> {
  const [{ changes }, priced] = await Promise.all([withGoingNodes(host, record, preview), price?.(preview)]);
  return { ...preview, ...priced, changes };
}

export async function previewGroup(
  host: Host,
  spec: Spec,
  { caller, showUserData }: { caller: Caller; showUserData?: boolean },
): Promise<Preview> {
  authorize(host, caller, 'plan', spec);
  const current = await getGroup(host, idOf(spec));
  const wanted = keepProtected(current, withSpec(current, spec));
  const [preview] = await Promise.all([
    previewRecord(host, wanted, { current, showUserData }),
    fetchPricesAhead(memberAws(host, wanted, 'read'), spec),
  ]);
  if (!hasErrors(preview.problems)) await checkCap(host, { caller, action: 'apply', current, wanted });
  const isIdle = current && asksFor(current, spec) && hasAllItAskedFor(current) && !hasErrors(preview.problems);
  return forReview(host, wanted, isIdle && changesNothing(preview) ? { ...preview, unchanged: true } : preview);
}

export const changesNothing = ({ changes }: Preview): boolean => changes.every(({ action }) => action === 'none');

export function hasAllItAskedFor(record: GroupRecord): boolean {
  const { nodes, reading } = record.status;
  // Whoever applies a request whose upgrades are blocked takes them under their own grant.
  if (record.patching?.obstacle) return false;
  return stateOf(record) === 'Ready' && nodes.ready >= nodes.desired && !reading?.trouble && followsSpec(record);
}
