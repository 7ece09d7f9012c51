import { classify } from '../aws/errors.ts';
import { removeReservationGroup } from '../aws/reservations/reservation-group.ts';
import { canBelieveAbsence } from '../nodes/retire.ts';
import { instanceProfile } from '../resources/instance-profile.ts';
import { keyPair } from '../resources/key-pair.ts';
import { launchTemplate } from '../resources/launch-template.ts';
import { described, type Removal, removeOwned } from '../resources/lifecycle.ts';
import { placementGroup } from '../resources/placement-group.ts';
import type { Scope } from '../resources/scope.ts';
import { securityGroup } from '../resources/security-group.ts';
import { briskly, secondsStill } from '../runs/pace.ts';
import { DONE, type Outcome, pending, type Run, save } from '../runs/run.ts';
import type { ResourceKind } from '../spec/change.ts';
import type { Failure } from '../spec/errors.ts';
import type { ResourceRef } from '../store/group-record.ts';
import { removeRoleUser } from '../store/role-users.ts';
import { without } from './inventory.ts';
import { isProfileInUse, releaseAccess, releaseRole } from './shared-identity.ts';

/** Interfaces can outlast their instance by many minutes. */
const IN_USE_SECONDS = 20 * 60;

type Remover = (scope: Scope, ref: ResourceRef) => Promise<Removal>;

/** Each chain goes in its order, and the chains go side by side. */
const CHAINS: Partial<Record<ResourceKind, Remover>>[] = [
  { 'launch-template': (scope, { name }) => removeOwned(scope, launchTemplate, name) },
  { 'key-pair': (scope, { name }) => removeOwned(scope, keyPair, name) },
  { 'placement-group': (scope, { name }) => removeOwned(scope, placementGroup, name) },
  { 'security-group': (scope, { name }) => removeOwned(scope, securityGroup, name) },
  { 'resource-group': ({ aws, owner }, { name }) => removeReservationGroup(aws, name, owner).then(() => 'removed') },
  {
    'access-entry': releaseAccess,
    'aws-auth-mapping': releaseAccess,
    'instance-profile': async (scope, { name }) =>
      (await isProfileInUse(scope, name)) ? 'kept' : removeOwned(scope, instanceProfile, name),
    'node-role': releaseRole,
  },
];

interface Swept {
  cleared: ResourceRef[];
  obstacle?: { ref: ResourceRef; failure?: Failure };
}

async function sweepChain(run: Run, scope: Scope, chain: (typeof CHAINS)[number], refs: ResourceRef[]): Promise<Swept> {
  const swept: Swept = { cleared: [] };
  for (const [kind, remove] of Object.entries(chain)) {
    for (const ref of refs.filter((one) => one.kind === kind)) {
      try {
        const isUnsure = (await remove(scope, ref)) === 'missing' && !ref.made && !canBelieveAbsence(run);
        if (isUnsure) swept.obstacle = { ref };
        else swept.cleared.push(ref);
      } catch (error) {
        swept.obstacle = { ref, failure: classify(error) };
        if (!swept.obstacle.failure) throw error;
      }
    }
    if (swept.obstacle) break;
  }
  return swept;
}

/** Removes what it can of `refs`, drops that from the inventory, and waits for what is still in use. */
export async function removeResources(run: Run, scope: Scope, refs: ResourceRef[]): Promise<Outcome> {
  // Signing off comes first, so that of two groups that leave a role together, one sees that it is the last.
  for (const { kind, name } of refs) if (kind === 'node-role') await removeRoleUser(run.host, name, run.record.id);
  const swept = await Promise.all(CHAINS.map((chain) => sweepChain(run, scope, chain, refs)));
  await save(run, {
    inventory: without(
      run.record.inventory,
      swept.flatMap(({ cleared }) => cleared),
    ),
  });

  const obstacles = swept.flatMap(({ obstacle }) => obstacle ?? []);
  for (const { failure } of obstacles) {
    const isReleasedSoon = failure?.name === 'Conflict' && secondsStill(run) < IN_USE_SECONDS;
    if (failure && !isReleasedSoon) throw failure;
  }
  const [first] = obstacles;
  if (!first) return DONE;
  const reason = first.failure ? `: ${first.failure.message}` : '';
  return pending(`the ${described(first.ref.kind, first.ref.name)} to go${reason}`, briskly(run));
}
