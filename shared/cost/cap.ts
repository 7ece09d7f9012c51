import pMap from 'p-map';
import { grantsAdmitting } from '../access/authorize.ts';
import { covers, hasCap } from '../access/grants.ts';
import { unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import type { Caller } from '../spec/caller.ts';
import { dollars, stated } from '../spec/dollars.ts';
import { Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import type { Grant } from '../spec/operator-config/grant.ts';
import { type Problem, problem } from '../spec/problem.ts';
import { sum } from '../spec/sum.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { allGroups, getGroup } from '../store/groups.ts';
import { type CapClaim, claimRoom, readClaims } from './cap-claims.ts';
import { ceilingOf, footprintsOf, isWithin } from './ceiling.ts';

/** A request, as far as a cap cares. */
export interface Growth {
  /** Whose grants hold. */
  caller: Caller;
  action: string;
  /** The blueprint that is being vended. */
  blueprint?: string;
  current: GroupRecord | undefined;
  wanted: GroupRecord;
}

type Ceiling = Awaited<ReturnType<typeof ceilingOf>>;

/** By id, the ceilings of the other groups that the grants cover. The index lags, so claimed groups are read one by one. */
async function ceilingsUnder(
  host: Host,
  grants: Grant[],
  own: string,
  claims: CapClaim[],
): Promise<Map<string, Ceiling>> {
  const counts = (id: string) => id !== own && grants.some((grant) => covers(grant, addressOf(id)));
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

function unknownUnder({ name }: Grant, subject: string, { unpriced }: Ceiling): Problem {
  const message = `The grant ${name} caps the hourly cost, and that of ${subject} is unknown. ${unpriced.join(' ')}`;
  return problem('CostUnknown', '', message);
}

function excessOver(
  grant: Grant,
  hourly: number,
  others: Map<string, Ceiling>,
  claims: CapClaim[],
): Problem | undefined {
  const covered = [...others].filter(([id]) => covers(grant, addressOf(id)));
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

/** The room that the request needs, and the check of it. Nothing where no cap holds, or the group can cost no more than it could. */
async function roomNeeded(
  host: Host,
  { caller, action, blueprint, current, wanted }: Growth,
): Promise<{ hourly: number; check(claims: CapClaim[]): void } | undefined> {
  if (action === 'delete' || action === 'release' || !hasCap(host, caller)) return undefined;
  const grants = grantsAdmitting(host, caller, action, wanted.desired.spec, blueprint);
  const [first] = grants;
  if (!first || grants.some(({ maxHourlyCost }) => maxHourlyCost === undefined)) return undefined;

  const had = current ? await footprintsOf(host, current) : [];
  const asked = await footprintsOf(host, wanted, { wanted: true });
  const added = asked.filter((footprint) => !had.some((other) => isWithin(footprint, other)));
  if (added.length === 0) return undefined;
  const [before, after] = await Promise.all([ceilingOf(host, wanted, had), ceilingOf(host, wanted, added)]);
  if (Number.isNaN(after.hourly)) throw new Refusal('denied', [unknownUnder(first, 'this group', after)]);
  if (after.hourly === 0 || after.hourly <= before.hourly) return undefined;

  // The groups are read after these, so they show all that was settled here. Every other claim counts in full.
  const earlier = await readClaims(host);
  const shown = new Set(earlier.flatMap(({ settled, token }) => (settled ? token : [])));
  const others = await ceilingsUnder(host, grants, wanted.id, earlier);
  const check = (claims: CapClaim[]): void => {
    const open = claims.filter(({ token, group }) => !shown.has(token) && group !== wanted.id);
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

/** Runs `record` only if the caller's cap has room, and keeps that room from other requests meanwhile. */
export async function withinCap<T>(host: Host, growth: Growth, record: () => Promise<T>): Promise<T> {
  const room = await roomNeeded(host, growth);
  if (!room) return record();
  const settle = await claimRoom(host, { group: growth.wanted.id, hourly: room.hourly }, room.check);
  // A claim that cannot be settled lapses.
  return record().finally(() => unlessFailed(settle()));
}
