import { expect, test } from 'vitest';
import { findingsIn } from '../../shared/nodes/diagnose/console-output.ts';

// The lines of systemd and of our scripts are as `npm run test:boot` shows them. The others follow their programs'
// source, or users' logs.

const UNIT_FAILED =
  '[\u001b[0;1;31mFAILED\u001b[0m] Failed to start \u001b[0;1;39mnodeadm-co….service\u001b[0m - EKS Nodeadm Config.\r\n' +
  "See 'systemctl status nodeadm-config.service' for details.\r\n";

const nodeadm = (error: string) =>
  `[    9.1] nodeadm[1619]: fatal cli/main.go:36 Command failed {"error": "${error}"}\r\n${UNIT_FAILED}`;

const joinFailed = (line: string) =>
  `nodeyard: step kubelet done\r\n[  458.087602] cloud-init[413]: ${line}\r\nnodeyard: step join failed with status 1\r\n`;

const EXIT = 'nodeyard: kubelet exited with status 1\r\n';

test.each([
  ['nodeyard: SSM answered ParameterNotFound for the join token', 'parameter does not exist'],
  ['curl: (22) The requested URL returned error: 400', 'it is missing, or closed to the node role'],
  ['curl: (28) Connection timed out after 60001 milliseconds', 'could not reach SSM'],
  [
    'error: error execution phase kubelet-wait-bootstrap: failed while waiting for the kubelet to start',
    'kubelet does not stay up',
  ],
])('a join that fails with "%s" is explained', (line, words) => {
  expect(findingsIn(joinFailed(line)).fatal).toMatchObject({
    code: 'InstallStepFailed',
    message: expect.stringContaining(words),
  });
});

test('an error that an earlier step got past is not given as the reason', () => {
  const { fatal } = findingsIn(`curl: (7) Failed to connect\r\n${joinFailed('something else')}`);

  expect(fatal?.message).toBe('its install step join failed with status 1.');
});

test.each([
  nodeadm('config provider at index 0 failed: failed to decode node config, yaml: line 4'),
  'nodeadm[1619]: {"level":"fatal","caller":"nodeadm/main.go:36","msg":"Command failed","error":"CIDR is missing in cluster configuration"}',
  '[    3.9] early-boot-config[3439]: Error PATCHing: Status 400 when PATCHing /settings?tx=bottlerocket-launch: unknown field',
])('user data that the image rejects is certain: %j', (output) => {
  expect(findingsIn(output).fatal).toMatchObject({ code: 'UserDataRejected', certain: true });
});

test.each([
  [
    nodeadm('operation error EC2: DescribeInstances, exceeded maximum number of attempts, dial tcp: i/o timeout'),
    'NoRouteOut',
  ],
  [nodeadm('operation error EC2: DescribeInstances, api error UnauthorizedOperation'), 'NodeRoleLacksPolicy'],
  [UNIT_FAILED, 'BootstrapFailed'],
  [EXIT.repeat(3), 'KubeletDidNotStart'],
  [EXIT, undefined],
])('%j is not blamed on the user data, and gives %s', (output, code) => {
  const { fatal, weak } = findingsIn(output);

  expect([fatal, weak?.code]).toEqual([undefined, code]);
});
