import pMap from 'p-map';
import { loadUnits } from '../access/units.ts';
import { lastingProblems } from '../access/vet.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { applyGroup, upgradeGroup } from '../group/intake.ts';
import { upgradeUnattended } from '../patching/request.ts';
import { roomForRuns } from '../runs/slots.ts';
import type { Submitted } from '../spec/api.ts';
import { Refusal } from '../spec/errors.ts';
import { problem } from '../spec/problem.ts';
import type { FleetRecord } from './fleet-record.ts';
import { type Member, membersOf, specReader } from './roster.ts';
import { type Finding, playRound, type Round, startable } from './rounds.ts';
import type { FleetRun } from './runs.ts';

const GROUPS_PER_ROUND = 100;
const MAX_RETRIES = 8;

function submitter(host: Host, fleet: FleetRecord): (member: Member) => Promise<Submitted> {
  const { caller, correlationId, consent, force, kubernetesVersion } = fleet;
  // A round that dies halfway is played again, and the key keeps that from counting as a second request.
  const submission = { caller, correlationId, fleetId: fleet.id, consent, force, idempotencyKey: `fleet-${fleet.id}` };
  if (fleet.image) return ({ id }) => upgradeUnattended(host, id, { correlationId, fleetId: fleet.id }, fleet.image);
  if (fleet.action === 'upgrade') return ({ id }) => upgradeGroup(host, id, { kubernetesVersion }, submission);

  const specOf = specReader(host, fleet);
  const waitUntil = Date.now() + host.config.limits.vendingWait * 1000;
  // A group's turn may come weeks after the order, and must not undo what somebody has asked for since.
  const terms =
    fleet.action === 'vend' ? { createOnly: true, waitUntil, vendedBy: fleet.vendedBy } : { sentAt: fleet.orderedAt };
  return async (member) =>
    applyGroup(host, await specOf(member), { ...submission, ...terms, reviewed: member.reviewed });
}

/** Whatever goes wrong stays with its group. */
function findingOf(error: unknown, position: number, retries: number): Finding {
  const failure = classify(error);
  if (error instanceof Refusal || (failure && failure.name !== 'Transient')) {
    return { position, outcome: 'failed', problems: lastingProblems(error) };
  }
  if (retries < MAX_RETRIES) return { position, outcome: 'waiting' };
  const message = `The group could not be submitted in ${retries + 1} attempts: ${(error as Error).message}`;
  return { position, outcome: 'failed', problems: [problem(failure?.code ?? 'InternalError', '', message)] };
}

/** Hands intake the groups whose turn it is. */
export function submitNext(host: Host, run: FleetRun): Promise<Round> {
  return playRound(host, run, async (fleet) => {
    const members = await membersOf(host, fleet);
    await loadUnits(host, fleet.vendedBy?.caller ?? fleet.caller);
    const submit = submitter(host, fleet);
    const start = async (position: number): Promise<Finding> => {
      try {
        const { outcome, status } = await submit(members[position] as Member);
        return outcome === 'accepted'
          ? { position, outcome: 'running', generation: status.generation }
          : { position, outcome: 'unchanged' };
      } catch (error) {
        return findingOf(error, position, fleet.retries[position] ?? 0);
      }
    };
    // The rest wait here and not in the queue, where they would hold up single requests and outlast a halt or a freeze.
    const room = Math.min(GROUPS_PER_ROUND, await roomForRuns(host));
    return pMap((await startable(host, fleet)).slice(0, room), start, { concurrency: 20 });
  });
}
