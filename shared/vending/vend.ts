import { addressOfSpec, authorizePlace, authorizeVending } from '../access/authorize.ts';
import { hasCap } from '../access/grants.ts';
import type { Host } from '../aws/host.ts';
import type { Delivery, Verdict } from '../events/receipts.ts';
import { createFleet, rolloutFor } from '../fleet/create.ts';
import { type FleetOrder, type FleetRecord, getFleet } from '../fleet/fleet-record.ts';
import { digestOf, membersOf, storeSpecs } from '../fleet/roster.ts';
import { startRun } from '../fleet/runs.ts';
import { within } from '../spec/api-input.ts';
import { Refusal } from '../spec/errors.ts';
import type { Blueprint } from '../spec/operator-config/blueprint.ts';
import { fillBlueprint, type VendedAccount } from '../spec/operator-config/fill-blueprint.ts';
import { hasErrors } from '../spec/problem.ts';
import { dependsOnUnit, matchingBlueprint, namedBlueprint } from './choose-blueprint.ts';
import { lookUpAccount, ROOT } from './organization.ts';
import { noticeOf } from './vending-notice.ts';

async function alreadyVended(host: Host, fleet: FleetRecord): Promise<Verdict> {
  // The delivery that stored the fleet may have died before it started it.
  await startRun(host, fleet);
  const { id, account } = fleet;
  const groups = (await membersOf(host, fleet)).map((member) => member.id);
  return { outcome: 'unchanged', message: `Account ${account} has been vended already.`, account, fleet: id, groups };
}

async function build(
  host: Host,
  delivery: Delivery,
  id: string,
  account: VendedAccount,
  blueprint: Blueprint,
): Promise<Verdict> {
  const { specs, problems } = fillBlueprint(blueprint, account);
  if (hasErrors(problems))
    throw new Refusal('invalid', within(`blueprints[${host.config.blueprints.indexOf(blueprint)}]`, problems));
  for (const spec of specs) authorizeVending(host, delivery.caller, blueprint.name, addressOfSpec(spec));

  const order: FleetOrder = {
    id,
    action: 'vend',
    // The operator wrote the blueprint, so what it holds needs no power of the sender's.
    caller: { kind: 'pipeline', name: `vending of blueprint ${blueprint.name}` },
    correlationId: delivery.correlationId,
    rollout: rolloutFor(host, 'vend', blueprint.rollout),
    account: account.id,
    vendedBy: hasCap(host, delivery.caller) ? { caller: delivery.caller, blueprint: blueprint.name } : undefined,
    fingerprint: delivery.event.id,
  };
  const members = await storeSpecs(host, order, specs);
  const fleet = await createFleet(host, order, members);
  if (fleet.fingerprint !== order.fingerprint) return alreadyVended(host, fleet);

  const message = `Account ${account.id} gets the blueprint ${blueprint.name}.`;
  return { outcome: 'started', message, account: account.id, fleet: id, groups: members.map((member) => member.id) };
}

/** The fleet is named after the account, so whichever event stores it first is the only one that counts. */
export async function vend(host: Host, delivery: Delivery): Promise<Verdict> {
  const { event, caller } = delivery;
  const notice = noticeOf(event);
  if (!notice) return { outcome: 'ignored', message: 'The event tells of an account that was not created.' };
  const { id: accountId } = notice.account;
  authorizePlace(host, caller, 'vend', { account: accountId });

  const id = notice.again ? `vend-${accountId}-${digestOf(event.id)}` : `vend-${accountId}`;
  const earlier = await getFleet(host, id);
  if (earlier) return alreadyVended(host, earlier);

  const { blueprints } = host.config;
  if (notice.blueprint) return build(host, delivery, id, notice.account, namedBlueprint(blueprints, notice.blueprint));

  const account = notice.needsLookUp ? await lookUpAccount(host, event.account, accountId) : notice.account;
  const ignored = (message: string): Verdict => ({ outcome: 'ignored', message, account: accountId });
  if (notice.needsLookUp && account.unit?.name === ROOT && dependsOnUnit(blueprints, account)) {
    return ignored(
      `Account ${accountId} is still in the root, and its unit decides the blueprint. A later event will.`,
    );
  }
  const blueprint = matchingBlueprint(blueprints, account);
  if (!blueprint) return ignored(`No blueprint matches account ${accountId}.`);
  return build(host, delivery, id, account, blueprint);
}
