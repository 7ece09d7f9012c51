import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Refusal } from '../../shared/spec/errors.ts';
import { fillBlueprint } from '../../shared/spec/operator-config/fill-blueprint.ts';
import { parseOperatorConfig } from '../../shared/spec/operator-config/parse.ts';
import { matches } from '../../shared/spec/operator-config/pattern.ts';
import { ADMIN_GRANT } from './support/fixtures.ts';

const grant = (more: object) => ({ grants: [{ ...ADMIN_GRANT, ...more }] });
const blueprint = (fields: object, more: object = {}) => ({
  blueprints: [
    {
      name: 'base',
      defaults: {
        cluster: { name: 'main', region: 'us-east-1' },
        instanceTypes: ['m6i.large'],
        tags: { a: '1', b: '2' },
      },
      groups: [{ name: 'system', ...fields }],
      ...more,
    },
  ],
});

function problemsOf(config: object) {
  try {
    parseOperatorConfig(config);
    return [];
  } catch (error) {
    return (error as Refusal).problems.map(({ path, message }) => `${path}: ${message}`);
  }
}

test.each([
  [grant({ accounts: [111122223333] }), /^grants\[0\]\.accounts\[0\]: .*Quote it/],
  [
    grant({ principals: ['arn:aws:iam::*:role/admin'] }),
    /principals: A wildcard for the account needs accounts: \[self\]/,
  ],
  [grant({ principals: ['arn:aws:iam::111122223333:role/teams/admin'] }), /Leave out the role's path/],
  [grant({ principals: [] }), /needs principals or eventSenders/],
  [grant({ actions: ['freeze'], regions: ['us-east-1'] }), /freeze reaches every group/],
  [grant({ cluster: ['ml'] }), /^grants\[0\]\.cluster: cluster is not a known field/],
  [{ grants: [ADMIN_GRANT, ADMIN_GRANT] }, /^grants\[1\]\.name: admin is used twice/],
  [blueprint({ size: { min: 3, max: 1 } }), /^blueprints\[0\]\.groups\[0\]\.size/],
  [blueprint({ labels: { a: '{{account.nmae}}' } }), /labels\.a: \{\{account.nmae\}\} is unknown/],
  [blueprint({ userData: { before: ['echo {{account.name}}'] } }), /userData\.before\[0\]: .*Use \{\{account.slug\}\}/],
  [blueprint({ cluster: { account: '999988887777' } }), /builds in the new account/],
  [blueprint({}, { groups: [{ name: 'a' }, { name: 'a' }] }), /groups\[1\]\.name: .*listed twice/],
  [blueprint({}, { rollout: { concurrency: 50 } }), /rollout\.concurrency: .*limits\.concurrency/],
])('%j is refused', (config, expected) => {
  expect(problemsOf(config)).toEqual([expect.stringMatching(expected)]);
});

test('a group overrides the defaults field by field, and the account goes in as text', () => {
  const fields = {
    instanceTypes: ['c6i.large'],
    cluster: { name: '{{ account.slug }}' },
    tags: { a: null, owner: '{{account.name}} in {{account.id}}' },
    userData: { before: ["docker inspect -f '{{.Id}}' {{unit.slug}}"] },
  };
  const [base] = parseOperatorConfig(blueprint(fields)).blueprints;
  const account = { id: '012345678901', name: 'efa: true', unit: { name: 'R&D $(reboot)' } };

  const [spec] = base ? fillBlueprint(base, account).specs : [];

  expect(spec).toMatchObject({
    cluster: { name: 'efa-true', region: 'us-east-1', account: '012345678901' },
    instanceTypes: ['c6i.large'],
    efa: false,
    userData: { before: ["docker inspect -f '{{.Id}}' r-d-reboot"] },
  });
  expect(spec?.tags).toEqual({ b: '2', owner: 'efa: true in 012345678901' });
});

test('patterns agree with regular expressions in which only the star is special', () => {
  const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const agrees = fc.property(textOf('a', 'b', '.', '*'), textOf('a', 'b', '.'), (pattern, text) => {
    const expression = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);
    expect(matches(pattern, text)).toBe(expression.test(text));
  });
  fc.assert(agrees, { seed: 5, numRuns: 2000 });
});
