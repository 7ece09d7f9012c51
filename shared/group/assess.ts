import type { Aws } from '../aws/clients.ts';
import { discover } from '../aws/discover/discover.ts';
import { unknownAddons } from '../kube/addon-names.ts';
import { missingPlugins } from '../kube/device-plugins/missing.ts';
import { plan } from '../plan/plan.ts';
import type { PlanContext, Planned } from '../plan/types.ts';
import { type LiveUnit, runningIn } from '../resources/live-unit.ts';
import { warning } from '../spec/problem.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { beyondRepair, hasLostTemplate, observeHeld } from './held-units.ts';
import { scopeFor } from './inventory.ts';

export const observeLive = async (aws: Aws, record: GroupRecord): Promise<LiveUnit[]> =>
  (await observeHeld(scopeFor(aws, record), record.held)).filter(({ deleting }) => !deleting);

function contextFor({ host: { settings }, account }: Aws, record: GroupRecord, live: LiveUnit[]): PlanContext {
  const { installation, partition, nodeBoundary } = settings;
  return {
    installation,
    partition,
    defaultBoundaryArn: nodeBoundary && `arn:${partition}:iam::${account}:policy/${nodeBoundary}`,
    pins: record.pins,
    held: record.held,
    running: live.flatMap(runningIn).map(({ InstanceType = '', AvailabilityZone = '' }) => ({
      instanceType: InstanceType,
      zone: AvailabilityZone,
    })),
    assignment: record.assignment,
    upgradeTo: record.upgradeTo,
    fallbackStep: record.fallbackStep,
    now: Date.now(),
  };
}

/** Discovers the facts and plans the record's spec against them. It only reads. */
export async function assess(aws: Aws, record: GroupRecord, live: LiveUnit[]): Promise<Planned> {
  const areBroken = await Promise.all(live.map((unit) => hasLostTemplate(scopeFor(aws, record), unit)));
  const broken = live.filter((_, index) => areBroken[index]);
  const context = contextFor(aws, { ...record, held: beyondRepair(record, broken) }, live);
  const { spec, resize } = record;
  // Preflight judges the size that is asked for.
  const sized = resize === undefined ? spec : { ...spec, size: { ...spec.size, desired: resize } };
  const planned = plan(sized, await discover(aws, sized, context), context);
  const unknown = unknownAddons(aws.host.config.addons, spec.addons);
  const lost = broken.map(({ name }) => warning('TemplateDeleted', '', `The launch template of ${name} was deleted.`));
  const problems = [...planned.problems, ...unknown, ...lost, ...(await missingPlugins(aws, spec, planned.plan))];
  return unknown.length > 0 ? { problems } : { ...planned, problems };
}
