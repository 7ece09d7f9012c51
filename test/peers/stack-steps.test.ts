import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stackSteps } from '../../cli/adopt/old-owners.ts';
import { openTerminal } from '../cli/terminal.ts';
import { peer } from './programs.ts';

// bash and jq are real, and the AWS CLI is a stand-in.
test.each([
  ['is in YAML', '"Resources: {}"', false],
  ['cannot be read', '', false],
  ['did not take the update', '{"Resources":{"A":{"DeletionPolicy":"Retain"},"B":{}}}', false],
  ['retains all', '{"Resources":{"A":{"DeletionPolicy":"Retain"}}}', true],
])('the steps for a stack whose template %s, pasted whole', (_what, template, deletes) => {
  const { folder, write } = openTerminal();
  const standIn = `jq() { '${peer('jq')}' "$@"; }; aws() { echo "$2" >>calls; case $2 in get-template) cat template;; describe-stacks) echo '{"Stacks":[{}]}';; esac; }`;
  write('template', template);

  spawnSync('bash', ['-c', [standIn, ...stackSteps('eksctl-ml-nodegroup-a', { region: 'us-east-1' })].join('\n')], {
    cwd: folder,
  });

  expect(readFileSync(join(folder, 'calls'), 'utf8').includes('delete-stack')).toBe(deletes);
});
