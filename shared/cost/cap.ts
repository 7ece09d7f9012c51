import pMap from 'p-map';
import { grantsAdmitting } from '../access/authorize.ts';
import { covers, hasCap } from '../access/grants.ts';
import { cached } from '../aws/cache.ts';
import { unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import type { Caller } from '../spec/caller.ts';
import { dollars, stated } from '../spec/dollars.ts';
import { Failure, Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { isSame } from '../spec/is-same.ts';
import type { Grant } from '../spec/operator-config/grant.ts';
import { type Problem, problem } from '../spec/problem.ts';
import { sum } from '../spec/sum.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { allGroups, getGroup } from '../store/groups.ts';
import { type CapClaim, claimRoom, readClaims } from './cap-claims.ts';
import { ceilingOf, footprintsOf, groundsOf, isWithin } from './ceiling.ts';
import type { Footprint } from './footprint.ts';

/** A request, as far as a cap cares. */
export interface Growth {
  /** Whose grants hold. */
  caller: Caller;
  action: string;
  /** The blueprint that is being vended. */
  blueprint?: string;
  current: GroupRecord | undefined;
  wanted: GroupRecord;
  /** Of the wanted group, where its record does not tell them yet. */
  footprints?: Footprint[];
}

/** Well within the time for which a claim outlasts its request. */
const SHARED_SECONDS = 60;
const MOST_ATTEMPTS = 10;

type Ceiling = Awaited<ReturnType<typeof ceilingOf>>;

/** By id, the ceilings of the groups that the grants cover. The index lags, so claimed groups are read one by one. */
async function ceilingsUnder(host: Host, grants: Grant[], claims: CapClaim[]): Promise<Map<string, Ceiling>> {
  const counts = (id: string) => grants.some((grant) => covers(grant, addressOf(id)));
  const accounts = new Set(grants.flatMap((grant) => grant.accounts));
  const limit = { concurrency: 16 };
  const listed = await pMap(accounts.has('*') ? [''] : accounts, (prefix) => allGroups(host, prefix), limit);
  const claimed = await pMap(
    new Set(claims.map(({ group }) => group).filter(counts)),
    (id) => getGroup(host, id),
    limit,
  );
  const records = new Map(
    [...listed.flat(), ...claimed].flatMap((one) => (one && counts(one.id) ? [[one.id, one]] : [])),
  );
  const entryOf = async (record: GroupRecord): Promise<[string, Ceiling]> => [
    record.id,
    await ceilingOf(host, record, await footprintsOf(host, record)),
  ];
  return new Map(await pMap(records.values(), entryOf, limit));
}

/**
 * The groups under the grants, and the claims from before they were read. A `caller` lasts for one API call or one round of a
 * fleet, whose groups share the reading: whatever has taken room since then has a claim, which `isShown` does not know.
 */
function readingFor(
  host: Host,
  caller: Caller,
  grants: Grant[],
): Promise<{ ceilings: Map<string, Ceiling>; claims: CapClaim[]; isShown(claim: CapClaim): boolean }> {
  return cached(caller, `ceilings ${JSON.stringify(grants)}`, SHARED_SECONDS, async () => {
    const claims = await readClaims(host);
    const shown = new Set(claims.flatMap(({ settled, token }) => (settled ? token : [])));
    const isShown = ({ token }: CapClaim) => shown.has(token);
    return { ceilings: await ceilingsUnder(host, grants, claims), claims, isShown };
  });
}

function unknownUnder({ name }: Grant, subject: string, { unpriced }: Ceiling): Problem {
  const message = `The grant ${name} caps the hourly cost, and that of ${subject} is unknown. ${unpriced.join(' ')}`;
  return problem('CostUnknown', '', message);
}

function excessOver(
  grant: Grant,
  hourly: number,
  others: [id: string, Ceiling][],
  claims: CapClaim[],
): Problem | undefined {
  const covered = others.filter(([id]) => covers(grant, addressOf(id)));
  const unknown = covered.find(([, ceiling]) => Number.isNaN(ceiling.hourly));
  if (unknown) return unknownUnder(grant, ...unknown);
  const amounts = new Map(covered.map(([id, ceiling]) => [id, ceiling.hourly]));
  for (const claim of claims.filter(({ group }) => covers(grant, addressOf(group)))) {
    amounts.set(claim.group, Math.max(claim.hourly, amounts.get(claim.group) ?? 0));
  }
  const rest = sum([...amounts.values()]);
  if (Number(stated(hourly + rest)) <= Number(grant.maxHourlyCost)) return undefined;
  const cap = `The grant ${grant.name} allows ${dollars(grant.maxHourlyCost)} an hour for all its groups at their maximum sizes, at list prices.`;
  return problem(
    'CostNotGranted',
    'size.max',
    `${cap} This one would take ${dollars(hourly)}, and the others take ${dollars(rest)}.`,
  );
}

/** The grants of which one must have room, and none where no cap holds. */
function capsOn(host: Host, { caller, action, blueprint, wanted }: Growth): Grant[] {
  if (action === 'delete' || action === 'release' || !hasCap(host, caller)) return [];
  const grants = grantsAdmitting(host, caller, action, wanted.desired.spec, blueprint);
  return grants.every(({ maxHourlyCost }) => maxHourlyCost !== undefined) ? grants : [];
}

/** The room that the request needs, and the check of it. Nothing where no cap holds, or the group can cost no more than it could. */
async function roomNeeded(
  host: Host,
  growth: Growth,
): Promise<{ hourly: number; check(claims: CapClaim[]): void } | undefined> {
  const { caller, current, wanted, footprints } = growth;
  const grants = capsOn(host, growth);
  const [first] = grants;
  if (!first) return undefined;

  const had = current ? await footprintsOf(host, current) : [];
  const asked = footprints ?? (await footprintsOf(host, wanted, { wanted: true }));
  const added = asked.filter((footprint) => !had.some((other) => isWithin(footprint, other)));
  if (added.length === 0) return undefined;
  const [before, after] = await Promise.all([ceilingOf(host, wanted, had), ceilingOf(host, wanted, added)]);
  if (Number.isNaN(after.hourly)) throw new Refusal('denied', [unknownUnder(first, 'this group', after)]);
  if (after.hourly === 0 || after.hourly <= before.hourly) return undefined;

  const { ceilings, claims: earlier, isShown } = await readingFor(host, caller, grants);
  const others = [...ceilings].filter(([id]) => id !== wanted.id);
  const check = (claims: CapClaim[]): void => {
    const open = claims.filter((claim) => !isShown(claim) && claim.group !== wanted.id);
    const excesses = grants.map((grant) => excessOver(grant, after.hourly, others, open));
    if (!excesses.includes(undefined)) throw new Refusal('denied', [excesses[0] as Problem]);
  };
  check(earlier);
  return { hourly: after.hourly, check };
}

/** Refuses what would pass the caller's cap as things stand, and takes no room. */
export async function checkCap(host: Host, growth: Growth): Promise<void> {
  await roomNeeded(host, growth);
}

/** The group is no longer as it was when the request was judged. */
class Overtaken extends Error {
  readonly latest: GroupRecord | undefined;

  constructor(latest: GroupRecord | undefined) {
    super();
    this.latest = latest;
  }
}

/**
 * Runs `record` only if the caller's cap has room, and keeps that room from other requests meanwhile. A request may lean on
 * room that its group holds, and the group may give that up at any moment. So `record` calls `confirm` with the record that
 * it is about to replace, and if that has moved, the request is judged again.
 */
export async function withinCap<T>(
  host: Host,
  current: GroupRecord | undefined,
  growthFrom: (current: GroupRecord | undefined) => Growth,
  record: (confirm: (latest: GroupRecord | undefined) => void) => Promise<T>,
  attemptsLeft = MOST_ATTEMPTS,
): Promise<T> {
  const growth = growthFrom(current);
  if (capsOn(host, growth).length === 0) return record(() => undefined);
  const room = await roomNeeded(host, growth);
  const settle = room && (await claimRoom(host, { group: growth.wanted.id, hourly: room.hourly }, room.check));
  const confirm = (latest: GroupRecord | undefined): void => {
    if (!isSame(groundsOf(latest), groundsOf(current))) throw new Overtaken(latest);
  };
  try {
    // A claim that cannot be settled lapses.
    return await record(confirm).finally(() => settle && unlessFailed(settle()));
  } catch (error) {
    if (!(error instanceof Overtaken)) throw error;
    if (attemptsLeft > 1) return withinCap(host, error.latest, growthFrom, record, attemptsLeft - 1);
    throw new Failure('Transient', 'ItemContention', `Too many writers are changing ${growth.wanted.id} at once.`);
  }
}
