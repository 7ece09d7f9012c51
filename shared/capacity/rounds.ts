import type { Host } from '../aws/host.ts';
import { decide } from '../plan/allocation/decide.ts';
import { distinctLocations, type Location, type LocationSurvey, locationKey } from '../plan/allocation/survey.ts';
import { batchesFor } from './batches.ts';
import { allSurveys, type Progress, type RunState, storedDecision, storedProgress, storedReport } from './store.ts';

/** A run stops acting at these, and the next one carries on. */
const MAX_ROUNDS = 40;
const MAX_ACTING_MS = 90 * 60_000;

/** A survey for every location. One that this round failed to renew is too old to act on. */
export async function currentSurveys(
  host: Host,
  { id, round }: RunState,
  progress: Progress,
): Promise<LocationSurvey[]> {
  const stored = new Map((await allSurveys(host, id)).map((survey) => [locationKey(survey), survey]));
  const stale = new Set(progress.stale.map(locationKey));
  return progress.locations.map((location) => {
    const survey = stored.get(locationKey(location));
    if (survey && (survey.round === round || !stale.has(locationKey(location)))) return survey;
    return {
      ...location,
      at: 0,
      round,
      reservations: [],
      groups: [],
      vacating: [],
      error: 'Its survey did not finish.',
    };
  });
}

/** Only the owner of a shared reservation sees its tags, and only the owner can move its slots. */
function unsurveyedOwners(surveys: LocationSurvey[]): Location[] {
  const known = new Set(surveys.map(locationKey));
  const owners = surveys.flatMap(({ region, reservations }) =>
    reservations.map(({ owner }) => ({ account: owner, region })),
  );
  return distinctLocations(owners).filter((owner) => !known.has(locationKey(owner)));
}

export async function nextRound(host: Host, state: RunState, progress: Progress): Promise<RunState> {
  const { id, correlationId } = state;
  const round = state.round + 1;
  await storedProgress(id, round).write(host, progress);
  return { id, correlationId, round, batches: batchesFor(progress.stale), next: 'survey' };
}

export async function decideRound(host: Host, state: RunState): Promise<RunState> {
  const { id, round } = state;
  const progress = await storedProgress(id, round).read(host);
  const surveys = await currentSurveys(host, state, progress);
  const owners = round === 0 ? unsurveyedOwners(surveys) : [];
  if (owners.length > 0) {
    return nextRound(host, state, { ...progress, locations: [...progress.locations, ...owners], stale: owners });
  }

  const now = Date.now();
  const { startedAt } = await storedReport(id).read(host);
  const mayAct = !progress.withheld && round < MAX_ROUNDS && now < Date.parse(startedAt) + MAX_ACTING_MS;
  const { memory } = progress;
  const decision = decide({ surveys, memory, config: host.config.rebalance, now, allAtOnce: !mayAct });
  await storedDecision(id, round).write(host, decision);
  const hasWork = [decision.orders, decision.moves, decision.awaited, decision.revisit].some(
    ({ length }) => length > 0,
  );
  return { ...state, next: mayAct && hasWork ? 'act' : 'report' };
}
