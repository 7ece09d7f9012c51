import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export type Parameters = Record<string, string>;

/** The framework takes no empty `--param`, so this word stands for one. */
const NONE = 'none';
const OUTPUT_PREFIX = 'Parameter';

const FORMS: Record<string, [RegExp, string]> = {
  organizationId: [/^(none|o-[a-z0-9]{10,32})$/, 'an id such as o-a1b2c3d4e5, or none'],
  subnetIds: [/^(none|subnet-\w+(,subnet-\w+)*)$/, 'subnet ids with commas between them, or none'],
  securityGroupIds: [/^(none|sg-\w+(,sg-\w+)*)$/, 'security group ids with commas between them, or none'],
  permissionsBoundary: [/^(none|arn:aws[a-z-]*:iam::(\d{12}|aws):policy\/.+)$/, 'the ARN of a policy, or none'],
  roleTags: [/^(none|[^=,]+=[^,]*(,[^=,]+=[^,]*)*)$/, 'key=value pairs with commas between them, or none'],
  apiLogRole: [/^(create|existing)$/, 'create or existing'],
  apiRateLimit: [/^\d+(\.\d+)?$/, 'a number'],
  apiBurstLimit: [/^\d+$/, 'a whole number'],
};

/** A stack that does not say what it was given may have been given these, which fail silently when they are dropped. */
const UNRECORDED: Parameters = { config: 'FILE', organizationId: 'ID', subnetIds: 'IDS' };

export const listIn = (text: string): string[] => (text === NONE ? [] : text.split(','));

export const pairIn = (text: string): [string, string] => {
  const [name = '', ...value] = text.split('=');
  return [name, value.join('=').trimEnd()];
};

export function parameterProblems(stated: Parameters, defaults: Parameters): string[] {
  const values = { ...defaults, ...stated };
  const problems = Object.entries(values).flatMap(([name, value]) => {
    if (!(name in defaults)) return [`There is no parameter ${name}. There are: ${Object.keys(defaults).join(', ')}.`];
    const [form, expected] = FORMS[name] ?? [/./, 'a value'];
    return form.test(value) ? [] : [`The parameter ${name} must be ${expected}, not "${value}".`];
  });
  if ((values.subnetIds === NONE) === (values.securityGroupIds === NONE)) return problems;
  return [...problems, 'Give both of the parameters subnetIds and securityGroupIds, or neither.'];
}

/** The stack keeps its parameters in its outputs, where the next deployment finds them. */
export const outputsFor = (values: Parameters): Record<string, { Value: string }> =>
  Object.fromEntries(Object.entries(values).map(([name, Value]) => [OUTPUT_PREFIX + name, { Value }]));

export function parametersIn(outputs: Record<string, string>): Parameters {
  const recorded = Object.entries(outputs).flatMap(([key, value]) =>
    key.startsWith(OUTPUT_PREFIX) ? [[key.slice(OUTPUT_PREFIX.length), value]] : [],
  );
  return recorded.length === 0 && outputs.ServiceEndpoint ? UNRECORDED : Object.fromEntries(recorded);
}

/** Says what to add, if a parameter that the stack has would change only because it was left out. */
export function omissionProblems(deployed: Parameters, stated: Parameters, defaults: Parameters): string[] {
  const dropped = Object.entries(deployed).filter(
    ([name, value]) => name in defaults && !(name in stated) && defaults[name] !== value,
  );
  if (dropped.length === 0) return [];
  const flags = dropped.map(
    ([name, value]) => `--param ${/^[\w=,./:-]*$/.test(value) ? `${name}=${value}` : `'${name}=${value}'`}`,
  );
  const reason =
    deployed === UNRECORDED
      ? 'The stack does not record the parameters that it was deployed with. State these once, with none for no value:'
      : 'The stack was deployed with parameters that are missing now. Repeat them, or give each its new value:';
  return [reason, `  ${flags.join(' ')}`];
}

/** A package is deployed as it was made, whatever the parameters are now. */
export function packageProblems(folder: string, values: Parameters): string[] {
  const { Outputs } = JSON.parse(readFileSync(join(folder, 'cloudformation-template-update-stack.json'), 'utf8'));
  return Object.entries(values)
    .filter(([name, value]) => Outputs[OUTPUT_PREFIX + name]?.Value !== value)
    .map(([name]) => `The package in ${folder} was made with another ${name}. Give both commands the same parameters.`);
}
