import { Refusal } from '../spec/errors.ts';
import type { Blueprint } from '../spec/operator-config/blueprint.ts';
import type { VendedAccount } from '../spec/operator-config/fill-blueprint.ts';
import { matchesAny } from '../spec/operator-config/pattern.ts';
import { problem } from '../spec/problem.ts';

const fitsName = ({ match }: Blueprint, { name = '' }: VendedAccount): boolean =>
  match !== undefined && matchesAny(match.accountNames ?? ['*'], name);

const fitsUnit = ({ match }: Blueprint, { unit }: VendedAccount): boolean =>
  [unit?.id, unit?.name].some((text) => matchesAny(match?.organizationalUnits ?? ['*'], text ?? ''));

export function namedBlueprint(blueprints: Blueprint[], name: string): Blueprint {
  const named = blueprints.find((blueprint) => blueprint.name === name);
  if (named) return named;
  const message = `There is no blueprint ${name}. The configuration has: ${blueprints.map((one) => one.name).join(', ') || 'none'}.`;
  throw new Refusal('invalid', [problem('UnknownBlueprint', 'detail.blueprint', message)]);
}

export const matchingBlueprint = (blueprints: Blueprint[], account: VendedAccount): Blueprint | undefined =>
  blueprints.find((blueprint) => fitsName(blueprint, account) && fitsUnit(blueprint, account));

/**
 * Organizations makes every account in the root, and Control Tower moves it to its unit afterwards. Until then a
 * catch-all must not win over an earlier blueprint that the unit may yet pick, since an account is vended only once.
 */
export function dependsOnUnit(blueprints: Blueprint[], account: VendedAccount): boolean {
  const first = blueprints.find((blueprint) => fitsName(blueprint, account));
  return first !== undefined && !fitsUnit(first, account) && !namesRoot(matchingBlueprint(blueprints, account));
}

/** To list the root among its units is how an operator says that accounts stay there. */
const namesRoot = (blueprint: Blueprint | undefined): boolean => blueprint?.match?.organizationalUnits !== undefined;
