import { parseOrRefuse, within } from '../api-input.ts';
import { Refusal } from '../errors.ts';
import { type OperatorConfig, operatorConfigSchema } from '../operator-config.ts';
import { hasErrors, type Problem, problem } from '../problem.ts';
import type { Blueprint } from './blueprint.ts';
import { fillBlueprint, type VendedAccount } from './fill-blueprint.ts';

const SAMPLE_ACCOUNT: VendedAccount = {
  id: '123456789012',
  name: 'sample',
  unit: { id: 'ou-a1b2-c3d4e5f6', name: 'sample' },
};

function repeatedNames(list: 'grants' | 'blueprints', config: OperatorConfig): Problem[] {
  const names = config[list].map(({ name }) => name);
  return names.flatMap((name, index) =>
    names.indexOf(name) < index ? [problem('DuplicateName', `${list}[${index}].name`, `${name} is used twice.`)] : [],
  );
}

function blueprintProblems(blueprint: Blueprint, { limits }: OperatorConfig): Problem[] {
  const { problems } = fillBlueprint(blueprint, SAMPLE_ACCOUNT);
  if ((blueprint.rollout?.concurrency ?? 0) <= limits.concurrency) return problems;
  const message = `This is more than limits.concurrency, which is ${limits.concurrency}.`;
  return [...problems, problem('ConcurrencyOverLimit', 'rollout.concurrency', message)];
}

function unitProblems({ grants, managementAccount }: OperatorConfig): Problem[] {
  const named = grants.find(({ organizationalUnits }) => organizationalUnits);
  const message = `The grant ${named?.name} names organizational units. Give the account in which to look them up.`;
  return named && !managementAccount ? [problem('MissingManagementAccount', 'managementAccount', message)] : [];
}

/** Throws a `Refusal` that lists every problem, so that a bad blueprint fails the deployment and not a vending. */
export function parseOperatorConfig(input: unknown): OperatorConfig {
  const config = parseOrRefuse(operatorConfigSchema, input);
  const problems = [
    ...repeatedNames('grants', config),
    ...repeatedNames('blueprints', config),
    ...unitProblems(config),
    ...config.blueprints.flatMap((blueprint, index) =>
      within(`blueprints[${index}]`, blueprintProblems(blueprint, config)),
    ),
  ];
  if (hasErrors(problems)) throw new Refusal('invalid', problems);
  return config;
}
