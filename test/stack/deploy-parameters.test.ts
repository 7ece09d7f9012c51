import { expect, test } from 'vitest';
import { readYamlAsset } from '../../sandbox/engine/assets.ts';
import { omissionProblems, outputsFor, parameterProblems, parametersIn } from '../../scripts/deploy-parameters.ts';

const DEFAULTS = Object.fromEntries(
  Object.entries(readYamlAsset('serverless.yml').params.default).map(([name, value]) => [name, `${value}`]),
);
const VPC = { subnetIds: 'subnet-0a,subnet-0b', securityGroupIds: 'sg-0a' };

function deployedWith(stated: Record<string, string>) {
  const outputs = Object.entries(outputsFor({ ...DEFAULTS, ...stated })).map(([key, { Value }]) => [key, Value]);
  return parametersIn({ ServiceEndpoint: 'https://api', ...Object.fromEntries(outputs) });
}

test('a first deployment needs no parameter, and neither does a repeat of it', () => {
  expect(parameterProblems({}, DEFAULTS)).toEqual([]);
  expect(omissionProblems(parametersIn({}), {}, DEFAULTS)).toEqual([]);
  expect(omissionProblems(deployedWith({}), {}, DEFAULTS)).toEqual([]);
});

test('what is left out is named, ready to paste', () => {
  const deployed = deployedWith({ config: 'our config.yml', ...VPC });

  expect(omissionProblems(deployed, { securityGroupIds: 'sg-0b' }, DEFAULTS).at(-1)).toBe(
    "  --param 'config=our config.yml' --param subnetIds=subnet-0a,subnet-0b",
  );
});

test('a parameter can be dropped on purpose', () => {
  const stated = { subnetIds: 'none', securityGroupIds: 'none' };

  expect([...parameterProblems(stated, DEFAULTS), ...omissionProblems(deployedWith(VPC), stated, DEFAULTS)]).toEqual(
    [],
  );
});

test('a stack without a record of its parameters is not deployed over by omission', () => {
  const deployed = parametersIn({ ServiceEndpoint: 'https://api' });
  const stated = { config: 'ours.yml', organizationId: 'none', subnetIds: 'none' };

  expect(omissionProblems(deployed, {}, DEFAULTS).at(-1)).toMatch(/config=.*organizationId=.*subnetIds=/);
  expect(omissionProblems(deployed, stated, DEFAULTS)).toEqual([]);
});

test.each([
  [{ organisationId: 'o-a1b2c3d4e5' }, /no parameter organisationId/],
  [{ organizationId: '111122223333' }, /organizationId must be an id such as/],
  [{ subnetIds: 'subnet-0a' }, /both of the parameters/],
  [{ roleTags: 'team' }, /key=value/],
  [{ permissionsBoundary: 'boundary' }, /ARN of a policy/],
])('%j is refused', (stated, message) => {
  expect(parameterProblems(stated, DEFAULTS)).toEqual([expect.stringMatching(message)]);
});
