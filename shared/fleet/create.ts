import { authorizeAction } from '../access/authorize.ts';
import { selectGroups } from '../access/select-groups.ts';
import { vet } from '../access/vet.ts';
import type { Host } from '../aws/host.ts';
import { obstacleToUpgrade } from '../group/intake.ts';
import type { Rollout, Selector } from '../spec/api-fleet.ts';
import { tooLarge, within } from '../spec/api-input.ts';
import { API_LIMITS } from '../spec/api-limits.ts';
import { Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { endsGroup } from '../spec/status.ts';
import { changeFleet, type FleetOrder, type FleetRecord, insertFleet, lettersOf } from './fleet-record.ts';
import type { Review } from './roster.ts';
import { type Member, membersOf, storeRoster, storeSpecs } from './roster.ts';
import { startRun } from './runs.ts';

/** The groups of a file or a blueprint are independent. An upgrade does one thing to all, so it goes with care. */
const INDEPENDENT = { canary: 0, waveSize: 0, failureBudget: '100%' };
const CAREFUL = { canary: 1, waveSize: '25%', failureBudget: 0 };

export function rolloutFor(host: Host, action: FleetOrder['action'], asked: Rollout = {}): Required<Rollout> {
  const { concurrency } = host.config.limits;
  if ((asked.concurrency ?? 0) > concurrency) {
    const message = `This installation changes at most ${concurrency} groups at once in an account and region.`;
    throw new Refusal('invalid', [problem('ConcurrencyOverLimit', 'rollout.concurrency', message)]);
  }
  return { ...(action === 'upgrade' ? CAREFUL : INDEPENDENT), concurrency, ...asked };
}

const tooMany = (path: string): Refusal => tooLarge(path, `A fleet holds at most ${API_LIMITS.groupsPerFleet} groups.`);

const waiting = (members: Member[]): string =>
  lettersOf(members.map(({ obstacle, isUnchanged }) => (obstacle ? 'skipped' : isUnchanged ? 'unchanged' : 'waiting')));

/** Refuses all if it refuses one. Paths count from the start of the fleet, which has the groups `earlier` already. */
export function vetAll(
  host: Host,
  { caller, force }: Pick<FleetOrder, 'caller' | 'force'>,
  requests: unknown[],
  earlier: Member[] = [],
): Spec[] {
  if (earlier.length + requests.length > API_LIMITS.groupsPerFleet) throw tooMany('groups');
  const ids = new Set(earlier.map(({ id }) => id));
  const refusals: Refusal[] = [];
  const specs = requests.flatMap((request, index) => {
    try {
      const { id, spec } = vet(host, caller, 'apply', request, { force });
      if (ids.has(id)) throw new Refusal('invalid', [problem('DuplicateGroup', 'name', `${id} is listed twice.`)]);
      ids.add(id);
      return [spec];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(new Refusal(error.reason, within(`groups[${earlier.length + index}]`, error.problems)));
      return [];
    }
  });
  if (!refusals[0]) return specs;
  throw new Refusal(
    refusals[0].reason,
    refusals.flatMap(({ problems }) => problems),
  );
}

export async function selectForUpgrade(
  host: Host,
  { caller, force, kubernetesVersion }: FleetOrder,
  selector: Selector,
): Promise<Member[]> {
  const members: Member[] = [];
  for await (const record of selectGroups(host, caller, selector)) {
    const { id, desired } = record;
    if (endsGroup(desired.request.action)) continue;
    authorizeAction(host, caller, 'upgrade', addressOf(id), { force });
    const obstacle = desired.paused
      ? problem('GroupPaused', '', 'The group is paused.')
      : obstacleToUpgrade(record, kubernetesVersion);
    if (members.push({ id, obstacle: obstacle && { ...obstacle, severity: 'warning' } }) > API_LIMITS.groupsPerFleet)
      throw tooMany('selector');
  }
  if (members.length > 0) return members;
  throw new Refusal('not-found', [problem('NothingSelected', 'selector', 'No group that you may read is selected.')]);
}

/** Gives the stored fleet, which is an earlier one if the id was taken. With `more`, it waits for further parts. */
export async function createFleet(
  host: Host,
  order: FleetOrder,
  members: Member[],
  more = false,
): Promise<FleetRecord> {
  const fleet = await insertFleet(host, {
    ...order,
    state: more ? 'Open' : 'Running',
    orderedAt: Date.now(),
    run: 1,
    parts: [await storeRoster(host, order, members)],
    outcomes: waiting(members),
    retries: {},
    updatedAt: Date.now(),
  });
  await startRun(host, fleet);
  return fleet;
}

/** Parts arrive in order, and the one in the fleet's own request is number 0. Sending one again changes nothing. */
export async function addPart(
  host: Host,
  fleet: FleetRecord,
  { number, groups, more, ...review }: Review & { number: number; groups: unknown[]; more?: boolean },
): Promise<FleetRecord> {
  const conflict = (message: string) => new Refusal('conflict', [problem('UnexpectedPart', '', message)]);
  if (number > fleet.parts.length) throw conflict(`Part ${fleet.parts.length} has to come first.`);
  if (number === fleet.parts.length && fleet.state !== 'Open') throw conflict('The fleet has had its last part.');

  const earlier = await membersOf(host, { ...fleet, parts: fleet.parts.slice(0, number) });
  const members = await storeSpecs(host, fleet, vetAll(host, fleet, groups, earlier), review);
  const digest = await storeRoster(host, fleet, members);
  const grown = await changeFleet(host, fleet, ({ state, parts, outcomes }) => {
    if (state !== 'Open' || parts.length !== number) return undefined;
    return { state: more ? 'Open' : 'Running', parts: [...parts, digest], outcomes: outcomes + waiting(members) };
  });
  if (grown.parts[number] !== digest) throw conflict(`Part ${number} was sent before with other groups.`);
  await startRun(host, grown);
  return grown;
}
