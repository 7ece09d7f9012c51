import { randomUUID } from 'node:crypto';
import { authorizeInstallation, isAllowed } from '../../shared/access/authorize.ts';
import { identityOf } from '../../shared/access/grants.ts';
import { addPart, createFleet, rolloutFor, selectForUpgrade, vetAll } from '../../shared/fleet/create.ts';
import { type FleetOrder, type FleetRecord, getFleet } from '../../shared/fleet/fleet-record.ts';
import { digestOf, membersOf, storeSpecs } from '../../shared/fleet/roster.ts';
import { haltFleet, startRun } from '../../shared/fleet/runs.ts';
import { fleetStatus } from '../../shared/fleet/status.ts';
import {
  type FleetRequest,
  type FleetStatus,
  fleetPartSchema,
  fleetRequestSchema,
  fleetStatusSchema,
} from '../../shared/spec/api-fleet.ts';
import { notFound } from '../../shared/spec/api-input.ts';
import { callerName } from '../../shared/spec/caller.ts';
import { Refusal } from '../../shared/spec/errors.ts';
import { addressOf } from '../../shared/spec/group-id.ts';
import { problem } from '../../shared/spec/problem.ts';
import { type Call, type Reply, type Route, route } from './route.ts';

const whoIs = ({ caller }: Pick<Call, 'caller'>): string => identityOf(callerName(caller));

/** A fleet is seen whole or not at all: its counts and its reason would tell of groups that were hidden. */
async function visibleFleet(call: Call): Promise<FleetRecord> {
  const { host, caller, params } = call;
  const { id = '' } = params;
  const fleet = id.length <= 80 ? await getFleet(host, id) : undefined;
  const members = fleet ? await membersOf(host, fleet) : [];
  if (fleet && members.every((member) => isAllowed(host, caller, 'read', addressOf(member.id)))) return fleet;
  throw notFound('FleetNotFound', 'There is no such fleet among those that you may read.');
}

async function replyWith({ host }: Call, fleet: FleetRecord): Promise<Reply<FleetStatus>> {
  return { body: await fleetStatus(host, fleet), follow: `/fleets/${fleet.id}` };
}

async function startFleet(call: Call<unknown, FleetRequest>): Promise<FleetRecord> {
  const { host, caller, correlationId, body, idempotencyKey = randomUUID() } = call;
  const { action, force } = body;
  const id = `${action}-${digestOf([whoIs(call), idempotencyKey])}`;
  const specs = body.action === 'apply' ? vetAll(host, { caller, force }, body.groups) : [];
  // By the time of a retry, a selector may pick other groups or none.
  const earlier = await getFleet(host, id);
  if (earlier) return startRun(host, earlier).then(() => earlier);

  const rollout = rolloutFor(host, action, body.rollout);
  const order: FleetOrder = { id, action, caller, correlationId, force, rollout, fingerprint: digestOf(body) };
  if (body.action === 'upgrade') {
    const upgrade = { ...order, kubernetesVersion: body.kubernetesVersion };
    return createFleet(host, upgrade, await selectForUpgrade(host, upgrade, body.selector));
  }
  const members = await storeSpecs(host, order, specs, body);
  return createFleet(host, { ...order, consent: body.consent }, members, body.more);
}

export const fleetRoutes: Route[] = [
  route({
    operation: 'createFleet',
    summary: 'Apply many requests, or upgrade the groups that a selector picks',
    method: 'POST',
    path: '/fleets',
    headers: ['Idempotency-Key'],
    body: fleetRequestSchema,
    answer: fleetStatusSchema,
    startsWork: true,
    async handle(call) {
      const fleet = await startFleet(call);
      if (fleet.fingerprint === digestOf(call.body)) return replyWith(call, fleet);
      const message = `This key was used for fleet ${fleet.id}, with another body.`;
      throw new Refusal('conflict', [problem('IdempotencyKeyReused', 'Idempotency-Key', message)]);
    },
  }),
  route({
    operation: 'addFleetPart',
    summary: 'Add the next part, counting from 1, to a fleet that was created with `more`',
    method: 'PUT',
    path: '/fleets/:id/parts/:number',
    body: fleetPartSchema,
    answer: fleetStatusSchema,
    startsWork: true,
    async handle(call) {
      const fleet = await visibleFleet(call);
      const { number = '' } = call.params;
      if (!/^[1-9]\d*$/.test(number)) throw notFound('NoSuchPart', 'Parts are numbered from 1.');
      if (whoIs(fleet) !== whoIs(call) || fleet.action !== 'apply') {
        throw new Refusal('denied', [problem('NotGranted', '', 'Only the caller who applied a fleet may add to it.')]);
      }
      return replyWith(call, await addPart(call.host, fleet, { ...call.body, number: Number(number) }));
    },
  }),
  route({
    operation: 'getFleet',
    summary: 'Read how a fleet and each of its groups stand',
    method: 'GET',
    path: '/fleets/:id',
    answer: fleetStatusSchema,
    handle: async (call) => ({ body: await fleetStatus(call.host, await visibleFleet(call)) }),
  }),
  route({
    operation: 'haltFleet',
    summary: 'Start no further group of a fleet',
    method: 'POST',
    path: '/fleets/:id/halt',
    answer: fleetStatusSchema,
    startsWork: true,
    async handle(call) {
      const fleet = await visibleFleet(call);
      if (whoIs(fleet) !== whoIs(call)) authorizeInstallation(call.host, call.caller, 'freeze');
      return replyWith(call, await haltFleet(call.host, fleet, `Halted by ${callerName(call.caller)}.`));
    },
  }),
];
