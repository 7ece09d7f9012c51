import pMap from 'p-map';
import { unique } from '../../shared/plan/compact.ts';
import type { FoundGroup } from '../../shared/spec/api-adoption.ts';
import { TRANSFER_UNFINISHED } from '../../shared/spec/api-adoption.ts';
import { counted } from '../../shared/spec/counted.ts';
import type { Problem } from '../../shared/spec/problem.ts';
import { hasErrors, problem } from '../../shared/spec/problem.ts';
import { CONTROLLER_ADVICE, ownerText, stackSteps } from '../adopt/old-owners.ts';
import type { Place, RequestFile } from '../adopt/request-files.ts';
import { requestsIn, writeRequest } from '../adopt/request-files.ts';
import { handoverFrom, heldIn } from '../adopt/terraform-blocks.ts';
import type { StateResource } from '../adopt/terraform-state.ts';
import { readState } from '../adopt/terraform-state.ts';
import { statusesOf, watchGroups } from '../follow/groups.ts';
import { poll } from '../follow/poll.ts';
import { problemLines } from '../output/problems.ts';
import { printable, table, wrap } from '../output/text.ts';
import { requireConsent } from '../session/consent.ts';
import type { Result } from '../session/result.ts';
import { EXIT, reportOf, unrecorded } from '../session/result.ts';
import type { Session } from '../session/session.ts';

interface AdoptFlags {
  cluster: string;
  region: string;
  account?: string;
  out: string;
  state?: string[];
  dryRun?: boolean;
}

type Files = Map<string, RequestFile>;

const isKept = ({ outcome }: FoundGroup): boolean => outcome !== 'refused';

const OUTCOMES: Record<FoundGroup['outcome'], string> = {
  adoptable: 'can be adopted',
  accepted: 'adopted',
  unchanged: 'ours already',
  refused: 'left alone',
};

/** A node pool that nobody named is no failure. A request of the user's gets the blame for its own differences. */
function problemsOf(group: FoundGroup, files: Files, isNamed: boolean): Problem[] {
  const { file } = files.get(group.name) ?? {};
  const advice =
    file && !isKept(group) && group.problems.some(({ code }) => code === 'CannotBeKept')
      ? ` To have a request written from what is live, take ${group.name} out of ${file}.`
      : '';
  return group.problems.map((one, index) => ({
    ...one,
    severity: group.units.length === 0 && !isNamed ? 'warning' : one.severity,
    message: `${one.message.startsWith(`${group.name} `) ? '' : `${group.name}: `}${one.message}${index === group.problems.length - 1 ? advice : ''}`,
  }));
}

/** Prints what each old owner needs in order to let go, and gives the same for `--json`. */
function showRelease(
  { screen }: Session,
  groups: FoundGroup[],
  states: [string, StateResource[]][],
  place: Place,
): object {
  const say = (text: string) => ['', ...wrap(text, screen.width), ''];
  const listed = (text: string, items: string[]) =>
    items.length > 0 ? [...say(text), ...items.map((item) => `  ${printable(item)}`)] : [];
  const terraform = states.map(([file, state]) => ({ file, ...handoverFrom(state, groups, place) }));
  for (const { file, groups: held, addresses, alsoForgotten, keptModules, blocks } of terraform) {
    if (held.length === 0) screen.print(say(`${file} holds none of these groups.`).slice(0, -1));
    else {
      screen.print([
        ...listed(
          `Terraform still holds ${held.join(', ')} (${file}). Take these out of its configuration:`,
          addresses,
        ),
        ...listed('With those modules it also forgets these, which stay in AWS:', alsoForgotten),
        ...keptModules.flatMap(({ module, holds }) =>
          listed(`${printable(module)} is not released whole, since it also holds:`, holds),
        ),
        ...say('Then add these blocks, see that its plan destroys nothing, and apply:'),
        printable(blocks).trimEnd(),
      ]);
    }
  }
  const stacks = unique(
    groups.flatMap(({ owner }) =>
      owner.tool === 'eksctl' || owner.tool === 'CloudFormation' ? (owner.name ?? []) : [],
    ),
  ).map((name) => ({ name, steps: stackSteps(name, place) }));
  for (const { name, steps } of stacks) {
    screen.print([
      ...say(
        `Unless it is gone, the stack ${name} could still change or delete its group. These steps delete the stack, and retain all that it made:`,
      ),
      ...steps.map((step) => `  ${printable(step)}`),
    ]);
  }
  if (groups.some(({ owner }) => owner.tool === 'eksctl'))
    screen.print(
      say(
        '`eksctl delete nodegroup` also deletes a managed group that has no stack, so take these groups out of your eksctl files.',
      ).slice(0, -1),
    );
  for (const { name, owner } of groups.filter((group) => !terraform.some((one) => one.groups.includes(group.name)))) {
    const advice = CONTROLLER_ADVICE[owner.tool];
    if (advice)
      screen.print(say(`${owner.tool} seems to hold ${name}, and could change or delete it. ${advice}`).slice(0, -1));
  }
  return { terraform, stacks };
}

export async function run(session: Session, names: string[], flags: AdoptFlags): Promise<Result> {
  const { screen } = session;
  const { cluster, region, out, dryRun } = flags;
  const states = await pMap(
    flags.state ?? [],
    async (file): Promise<[string, StateResource[]]> => [file, await readState(file, screen.io.stdin)],
  );
  const target = await session.connect(dryRun ? 'read' : 'change', region);
  const defaultAccount = await target.defaultAccount();
  const place = { cluster, region, account: flags.account ?? defaultAccount };
  const files = await requestsIn(out, place, defaultAccount);
  const own = new Map(files);

  async function submit(only: string[], isDryRun: boolean): Promise<FoundGroup[]> {
    const requests = [...files.values()].map(({ request }) => request);
    const answer = await poll(target, () =>
      target.api.adoptGroups({
        cluster: { name: cluster, region, account: place.account },
        names: only.length > 0 ? only : undefined,
        requests,
        dryRun: isDryRun,
      }),
    );
    for (const group of answer.filter(({ request }) => request)) {
      files.set(group.name, {
        file: await writeRequest(out, group, place),
        request: group.request as RequestFile['request'],
      });
    }
    return answer;
  }

  function show(groups: FoundGroup[]): void {
    const isInState = (group: FoundGroup) => states.some(([, state]) => heldIn(state, group, place).length > 0);
    const rows = groups.map((group) => [
      printable(group.name),
      group.units[0]?.type ?? 'node pool',
      `${group.nodes}`,
      isInState(group) ? 'Terraform' : printable(ownerText(group)),
      OUTCOMES[group.outcome],
      (isKept(group) && files.get(group.name)?.file) || '',
    ]);
    screen.print(
      groups.length > 0
        ? table([['GROUP', 'TYPE', 'NODES', 'OWNER', 'RESULT', 'REQUEST'], ...rows], Infinity)
        : [`The cluster ${cluster} runs no groups.`],
    );
    screen.report(
      problemLines(
        groups.flatMap((group) => problemsOf(group, own, names.length > 0)),
        screen,
      ),
    );
  }

  // With consent given beforehand, there is nothing to stop for between finding a group and taking it.
  const isReviewed = dryRun || !session.flags.yes;
  let groups = await submit(names, Boolean(isReviewed));
  const adoptable = groups.filter(({ outcome }) => outcome === 'adoptable');
  if (!dryRun && adoptable.length > 0) {
    show(groups);
    await requireConsent(session, [
      `This takes over ${counted(adoptable.length, 'group')} of ${cluster}: ${adoptable.map(({ name }) => name).join(', ')}. Only tags change.`,
    ]);
    const taken = new Map(
      (
        await submit(
          adoptable.map(({ name }) => name),
          false,
        )
      ).map((group) => [group.id, group]),
    );
    groups = groups.map((group) => taken.get(group.id) ?? group);
    screen.print(['']);
  }

  const ids = dryRun ? [] : groups.filter(({ outcome }) => outcome === 'accepted').map(({ id }) => id);
  session.underway =
    ids.length > 0 ? { what: counted(ids.length, 'group'), statusCommand: 'nodeyard status' } : undefined;
  if (ids.length > 0) await watchGroups(target, ids, () => undefined);
  const statuses = new Map(
    (
      await statusesOf(
        target.api,
        groups.filter(({ outcome }) => outcome === 'accepted' || outcome === 'unchanged').map(({ id }) => id),
      )
    ).map((status) => [status.id, status]),
  );
  groups = groups.map((group) => {
    const { cause } = statuses.get(group.id) ?? {};
    return cause?.code === TRANSFER_UNFINISHED
      ? { ...group, outcome: 'refused', problems: [problem(cause.code, '', `${cause.message} ${cause.nextAction}`)] }
      : group;
  });
  show(groups);
  const release = showRelease(session, groups.filter(isKept), states, place);

  const reports = groups.map((group) => {
    const { name, id, outcome, owner, request } = group;
    const status = statuses.get(id);
    const problems = problemsOf(group, own, names.length > 0);
    const report = status
      ? {
          ...reportOf(status),
          problems: [...problems, ...status.problems.filter(({ code }) => problems.every((one) => one.code !== code))],
        }
      : unrecorded(name, problems, id);
    return {
      ...report,
      request,
      adoption: { outcome, owner, file: isKept(group) ? files.get(name)?.file : undefined },
    };
  });
  const isComplete = !reports.some(({ problems }) => hasErrors(problems));
  return { exit: isComplete ? EXIT.done : ids.length > 0 ? EXIT.failed : EXIT.refused, groups: reports, more: release };
}
