import type { Host } from '../aws/host.ts';
import { type Caller, callerName } from '../spec/caller.ts';
import { Refusal } from '../spec/errors.ts';
import type { GroupAddress } from '../spec/group-id.ts';
import {
  type Action,
  type Grant,
  type GroupAction,
  type InstallationAction,
  isEverywhere,
} from '../spec/operator-config/grant.ts';
import { matchesAny } from '../spec/operator-config/pattern.ts';
import { type Problem, problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import {
  forbiddenReservations,
  forbiddenRoles,
  forbiddenTags,
  forbiddenTypes,
  overCap,
  overPriority,
} from './bounds.ts';
import { allows, covers, grantsOf } from './grants.ts';
import { missingPowers, type Need, needsOf } from './powers.ts';

type Place = Partial<GroupAddress>;

export const addressOfSpec = ({ cluster: { account, region, name: cluster }, name }: Spec): GroupAddress => ({
  account,
  region,
  cluster,
  name,
});

const grantsFor = (host: Host, caller: Caller, action: Action, place: Place): Grant[] =>
  grantsOf(host, caller).filter((grant) => allows(grant, action) && covers(grant, place));

const notGranted = (caller: Caller, what: string): Refusal =>
  new Refusal('denied', [
    problem('NotGranted', '', `No grant lets ${callerName(caller)} ${what}. Ask the operator of this installation.`),
  ]);

export const isAllowed = (host: Host, caller: Caller, action: Action, place: Place): boolean =>
  caller.kind === 'pipeline' || grantsFor(host, caller, action, place).length > 0;

/** Needs no record. Ask before reading one, so that a refusal does not tell whether the group exists. */
export function authorizePlace(host: Host, caller: Caller, action: Action, place: Place): void {
  if (isAllowed(host, caller, action, place)) return;
  const { account, region, cluster, name } = place;
  const parts = [account, region, cluster, name].filter(Boolean).join('/');
  const where = name ? parts : `in ${parts || 'any account'}`;
  throw notGranted(caller, `${action} ${where}`);
}

export const isAllowedEverywhere = (host: Host, caller: Caller, action: Action): boolean =>
  caller.kind === 'pipeline' || grantsFor(host, caller, action, {}).some(isEverywhere);

export function authorizeInstallation(host: Host, caller: Caller, action: InstallationAction): void {
  if (!isAllowedEverywhere(host, caller, action)) throw notGranted(caller, action);
}

type Options = { force?: boolean };

const forcing = ({ force }: Options): Need[] => (force ? [{ path: 'force', power: 'force' }] : []);

function forbiddenUpgrades(grant: Grant, { image }: Spec): Problem[] {
  const message = `image.autoUpgrade needs the action upgrade, which the grant ${grant.name} lacks.`;
  return image.autoUpgrade && !allows(grant, 'upgrade') ? [problem('NotGranted', 'image.autoUpgrade', message)] : [];
}

/** Scaling, upgrading and deleting hand out nothing that is in the spec: it was granted when it was applied. */
function excessOver(grant: Grant, action: GroupAction, spec: Spec): Problem[] {
  if (action === 'scale') return overCap(grant, spec, 'desired');
  if (!['plan', 'apply', 'rollback', 'adopt'].includes(action)) return [];
  return [
    ...missingPowers(grant, needsOf(spec)),
    ...forbiddenTypes(grant, spec),
    ...forbiddenRoles(grant, spec),
    ...forbiddenReservations(grant, spec),
    ...forbiddenTags(grant, spec),
    ...overCap(grant, spec, 'max'),
    ...overPriority(grant, spec),
    ...forbiddenUpgrades(grant, spec),
  ];
}

/** One grant must cover the whole request: a power held in one place never combines with a cap from another. */
function authorizeByOneGrant(
  host: Host,
  caller: Caller,
  action: Action,
  place: Place,
  excessOf: (grant: Grant) => Problem[],
): void {
  if (caller.kind === 'pipeline') return;
  authorizePlace(host, caller, action, place);
  const [nearest = []] = grantsFor(host, caller, action, place)
    .map(excessOf)
    .sort((one, other) => one.length - other.length);
  if (nearest.length > 0) throw new Refusal('denied', nearest);
}

export function authorize(host: Host, caller: Caller, action: GroupAction, spec: Spec, options: Options = {}): void {
  authorizeByOneGrant(host, caller, action, addressOfSpec(spec), (grant) => [
    ...excessOver(grant, action, spec),
    ...missingPowers(grant, forcing(options)),
  ]);
}

/** The grants by which the caller may ask this. It has been authorized, so where none is found, all at that place count. */
export function grantsAdmitting(host: Host, caller: Caller, action: string, spec: Spec, blueprint?: string): Grant[] {
  const here = grantsOf(host, caller).filter((grant) => covers(grant, addressOfSpec(spec)));
  const allowing = here.filter((grant) => allows(grant, action as Action));
  const admitting = allowing.filter((grant) =>
    blueprint ? matchesAny(grant.blueprints, blueprint) : excessOver(grant, action as GroupAction, spec).length === 0,
  );
  return [admitting, allowing].find(({ length }) => length > 0) ?? here;
}

/** What belongs to no group, such as an idle reservation, is for those who may read every group in its place. */
export const mayReadAllIn = (host: Host, caller: Caller, place: Place): boolean =>
  grantsFor(host, caller, 'read', place).some(({ clusters, groups }) => clusters.includes('*') && groups.includes('*'));

/** For a request that brings no spec. */
export function authorizeAction(host: Host, caller: Caller, action: GroupAction, place: Place, options: Options): void {
  authorizeByOneGrant(host, caller, action, place, (grant) => missingPowers(grant, forcing(options)));
}

/** What a blueprint holds needs no power of the sender's, so a grant says which blueprints it may have built. */
export function authorizeVending(host: Host, caller: Caller, blueprint: string, place: Place): void {
  authorizeByOneGrant(host, caller, 'vend', place, ({ name, blueprints }) => {
    const message = `The grant ${name} allows only these blueprints: ${blueprints.join(', ')}. This is ${blueprint}.`;
    return matchesAny(blueprints, blueprint) ? [] : [problem('BlueprintNotGranted', 'detail.blueprint', message)];
  });
}
