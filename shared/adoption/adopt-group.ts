import pMap from 'p-map';
import { authorizeOverwrite } from '../access/stored-group.ts';
import { lastingProblems, vet } from '../access/vet.ts';
import type { Aws } from '../aws/clients.ts';
import { describeType } from '../aws/discover/machines.ts';
import { checkCap, withinCap } from '../cost/cap.ts';
import { footprintOfPlan } from '../cost/footprint.ts';
import type { Submission } from '../group/intake/submission.ts';
import { desiring, isSame } from '../group/intake/wishes.ts';
import { isInTransfer } from '../group/operation.ts';
import { refOf } from '../group/units.ts';
import type { Plan } from '../plan/types.ts';
import { suspendedIn } from '../resources/asg-attachments.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn, templateOf } from '../resources/live-unit.ts';
import { startOwner } from '../runs/owner.ts';
import type { FoundGroup } from '../spec/api-adoption.ts';
import { counted } from '../spec/counted.ts';
import { Refusal } from '../spec/errors.ts';
import { GROUP_TAG, INSTALLATION_TAG, isOwnedBy } from '../spec/ownership.ts';
import type { Problem } from '../spec/problem.ts';
import { problem, warning } from '../spec/problem.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { newRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import { fitRequest } from './fit.ts';
import { typesOf } from './found-fields.ts';
import { notesOn, requestsFor } from './found-request.ts';
import { oldOwnerOf } from './identify.ts';
import type { Inspected } from './inspect.ts';
import { inspectRunning } from './inspect.ts';
import { obstaclesTo } from './obstacles.ts';
import type { RunningGroup, Survey } from './survey.ts';
import { takeOverGroup } from './take-over.ts';

export interface Order {
  aws: Aws;
  survey: Survey;
  submission: Submission;
}

type Verdict = Pick<FoundGroup, 'outcome'> & Partial<Pick<FoundGroup, 'request' | 'notes' | 'problems'>>;

const refused = (problems: Problem[]): Verdict => ({ outcome: 'refused', problems });

/** What somebody should know before they agree. */
function cautions({ found: all, superseded, id }: Inspected, { units, pins }: Plan, installation: string): Problem[] {
  const [{ live, version, hasOwnTemplate }] = all;
  const earlier = pins.adoption?.units.flatMap(({ earlierNodes }) => earlierNodes).length ?? 0;
  const isAsFound = units.some(({ asFound }) => asFound);
  const rebalancesZones =
    !live.nodegroup &&
    live.asg &&
    (live.asg.AvailabilityZones?.length ?? 0) > 1 &&
    !suspendedIn(live.asg).includes('AZRebalance');
  const holder = live.tags[INSTALLATION_TAG];
  const findings = {
    TakenFromInstallation:
      holder &&
      holder !== installation &&
      `The installation ${holder} loses ${id}. If it still exists, run \`nodeyard release\` there.`,
    FirstChangeReplaces:
      live.nodegroup &&
      !hasOwnTemplate &&
      `${live.name} ${version ? 'shares its launch template' : 'has no launch template'}, and EKS cannot give it another. The first change to more than its release replaces it with a new group, node by node.`,
    NodesOnEarlierVersions:
      earlier > 0 &&
      `${counted(earlier, 'node')} of ${id} came from other template versions than new nodes do. ${isAsFound ? 'They stay until the next roll.' : 'The next apply replaces them.'}`,
    ReplacementUnfinished:
      superseded.length > 0 &&
      `${superseded.map(({ name }) => name).join(', ')} was being replaced. The next apply finishes that.`,
    ZoneRebalancingOn:
      rebalancesZones &&
      `${live.name} ends nodes without a drain to even out its zones. To stop that, add AZRebalance to autoScalingGroup.suspendedProcesses.`,
  };
  return Object.entries(findings).flatMap(([code, message]) => (message ? warning(code, '', message) : []));
}

/** Whether the record holds the group, and all of it still carries this installation's tags. */
function isHeld({ aws, survey }: Order, record: GroupRecord, { id, units }: RunningGroup): boolean {
  const owner = { installation: aws.host.settings.installation, groupId: id };
  const templates = record.inventory.resources
    .filter(({ kind }) => kind === 'launch-template')
    .flatMap(({ name }) => survey.templates.get(name) ?? []);
  return (
    !isInTransfer(record) &&
    units.every((unit) => refOf(record, unit) && isOwnedBy(unit.tags, owner)) &&
    templates.every(({ tags }) => isOwnedBy(tags, owner))
  );
}

/** Why the record cannot give way to the running group. */
function conflictsWith(record: GroupRecord, group: RunningGroup): Problem[] {
  if (record.operation) return [problem('GroupBusy', '', `${group.id} is in the middle of a request. Wait for it.`)];
  const hasOthers =
    record.inventory.units.length > 0 &&
    group.units.some((unit) => !refOf(record, unit)) &&
    !group.units[0].tags[GROUP_TAG];
  return hasOthers
    ? [
        problem(
          'NameTaken',
          '',
          `This installation has another group ${group.id} already. Delete or release that one first.`,
        ),
      ]
    : [];
}

async function writtenRequests({ aws }: Order, group: Inspected): Promise<unknown[]> {
  const types = await pMap(typesOf(group.found[0]), (name) => describeType(aws, name));
  return requestsFor(
    group,
    types.filter((type) => type !== undefined),
  );
}

async function judge(order: Order, running: RunningGroup, given: unknown): Promise<Verdict> {
  const { aws, survey, submission } = order;
  const { host } = aws;
  const record = await getGroup(host, running.id);
  const isUnderWay = record?.operation?.kind === 'adopt';
  // The first try may have crashed between its claim and its start.
  if (isUnderWay && !submission.dryRun) await startOwner(host, record);
  const isOurs = record !== undefined && (isUnderWay || isHeld(order, record, running));
  const held: Verdict = { outcome: isUnderWay && !submission.dryRun ? 'accepted' : 'unchanged' };
  // A command that is repeated still has a file to write.
  if (isOurs && (given || record.desired.request.action !== 'adopt')) return held;
  const obstacles = isOurs ? [] : [...obstaclesTo(survey, running), ...(record ? conflictsWith(record, running) : [])];
  if (obstacles.length > 0) return refused(obstacles);

  const group = await inspectRunning(aws, survey, running);
  // A group that has only lost its tags keeps the request that it had.
  const stored =
    !isOurs && record && record.inventory.units.length > 0 && record.desired.request.action !== 'adopt'
      ? [record.desired.spec]
      : [];
  let problems: Problem[] = [];
  for (const request of given ? [given] : [...stored, ...(await writtenRequests(order, group))]) {
    const isWritten = request !== given && request !== stored[0];
    try {
      const { spec, id } = vet(host, submission.caller, 'adopt', request);
      if (id !== group.id)
        return refused([problem('PathMismatch', 'cluster', `The request describes ${id}, not ${group.id}.`)]);
      const { plan, ...fit } = await fitRequest(aws, spec, group, isWritten);
      problems = fit.problems;
      if (!plan) continue;
      const found = { request: isWritten ? request : undefined, notes: notesOn(group, spec) };
      if (isOurs) return { ...held, ...(isSame(spec, record.desired.spec) && found) };
      authorizeOverwrite(host, submission.caller, record);
      const warnings = [...cautions(group, plan, host.settings.installation), ...problems];
      const wanted = desiring(newRecord(id, spec), { pins: plan.pins });
      const footprints = [footprintOfPlan(plan, spec)];
      const growth = { caller: submission.caller, action: 'adopt', current: record, wanted, footprints };
      const take = () => takeOverGroup(aws, group, spec, { ...fit, plan, problems: warnings }, record, submission);
      await (submission.dryRun ? checkCap(host, growth) : withinCap(host, record, () => growth, take));
      return {
        outcome: submission.dryRun ? 'adoptable' : 'accepted',
        ...found,
        problems: warnings,
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems = error.problems;
    }
  }
  return isOurs ? held : refused(problems.filter(({ severity }) => severity === 'error'));
}

/** Describes one running group and, unless this is a dry run, takes it over. `given` is the caller's own request for it. */
export async function adoptGroup(order: Order, group: RunningGroup, given?: unknown): Promise<FoundGroup> {
  const all = [...group.units, ...group.superseded];
  const verdict = await judge(order, group, given).catch((error) => refused(lastingProblems(error)));
  const templateIn = ({ nodegroup, asg }: LiveUnit) => {
    const { LaunchTemplateId, LaunchTemplateName } = templateOf(asg) ?? {};
    const { id, name } = nodegroup
      ? (nodegroup.launchTemplate ?? {})
      : { id: LaunchTemplateId, name: LaunchTemplateName };
    return id && name ? { id, name } : undefined;
  };
  return {
    id: group.id,
    name: group.name,
    owner: oldOwnerOf(order.survey.place, group.units[0]),
    nodes: all.flatMap(runningIn).length,
    units: all.map((unit) => ({
      type: unit.type,
      name: unit.name,
      asg: unit.nodegroup && unit.asg?.AutoScalingGroupName,
      template: templateIn(unit),
    })),
    notes: [],
    problems: [],
    ...verdict,
  };
}
