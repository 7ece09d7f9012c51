import { EC2Client, GetConsoleOutputCommand } from '@aws-sdk/client-ec2';
import type { Case, Finding } from './finding.ts';

interface Sign extends Omit<Finding, 'class' | 'message'> {
  pattern: RegExp;
  /** A console can hold anything that a script printed, so only what a narrow group has matched may be repeated. */
  message(match: RegExpExecArray, output: string): string;
}

const READ_CONSOLE = 'Read the console with `aws ec2 get-console-output`';

const STEP_REASONS: [RegExp, string][] = [
  [/\(AccessDenied\w*\) when calling the GetParameter/, "the node role may not read the join token's parameter"],
  [/\(ParameterNotFound\)/, "the join token's parameter does not exist"],
  [/could not find a JWS signature|token id \S+ is invalid for this cluster/, 'the join token is wrong or has expired'],
  [/none of the public keys.*are pinned/, "kubeadm.certificateAuthority is not the cluster's"],
  [/failed to request the cluster-info ConfigMap/, 'the control plane did not answer'],
];

function describeStep([, step, status]: RegExpExecArray, output: string): string {
  const reason = STEP_REASONS.find(([pattern]) => pattern.test(output))?.[1];
  return `its install step ${step} failed with status ${status}${reason ? `, because ${reason}` : ''}.`;
}

const FATAL_SIGNS: Sign[] = [
  {
    pattern: /nodeyard: step ([\w.-]{1,63}) failed with status (\d{1,3})\s*$/m,
    code: 'InstallStepFailed',
    message: describeStep,
    nextAction: `${READ_CONSOLE}, correct the step or what it needs, and apply again.`,
    certain: true,
  },
  {
    pattern: /Kernel panic - not syncing|You are in emergency mode/,
    code: 'ImageDoesNotBoot',
    message: () => 'its image does not boot.',
    nextAction: 'Choose another image, or one that suits this instance type.',
    certain: true,
  },
  {
    pattern: /Failed to start .{0,12}(nodeadm-config|Bottlerocket userdata|early-boot-config)/,
    code: 'UserDataRejected',
    message: () => 'its image could not read its user data.',
    nextAction: 'Check that image.family matches the image, and any userData.nodeConfig or userData.bottlerocket.',
    certain: true,
  },
];

/** These often follow from another cause, and a node may get past them. */
const WEAK_SIGNS: Sign[] = [
  {
    pattern: /Failed to start .{0,12}kubelet/i,
    code: 'KubeletDidNotStart',
    message: () => 'its kubelet did not start.',
    nextAction:
      'Check kubelet.flags, kubelet.config and labels; `journalctl -u kubelet` on the instance names the one.',
    certain: false,
  },
  {
    pattern: /Failed to run module scripts[-_]user|Script produced error output|Unhandled non-multipart/,
    code: 'UserDataFailed',
    message: () => 'a script in its user data failed.',
    nextAction: `${READ_CONSOLE}, correct userData, and apply again.`,
    certain: false,
  },
];

/** What the console says: `fatal` settles the matter, and `weak` counts only when nothing else is wrong. */
export async function readConsole({ aws, instance }: Case): Promise<{ fatal?: Finding; weak?: Finding }> {
  // Only Nitro instances give their latest output; the others give what was buffered shortly after boot.
  const read = (Latest?: true) =>
    aws.client(EC2Client).send(new GetConsoleOutputCommand({ InstanceId: instance.InstanceId, Latest }));
  const { Output = '' } = await read(true).catch((error: Error) => {
    if (error.name !== 'UnsupportedOperation') throw error;
    return read();
  });
  const output = Buffer.from(Output, 'base64').toString();

  const firstOf = (signs: Sign[]): Finding | undefined => {
    for (const { pattern, message, ...finding } of signs) {
      const match = pattern.exec(output);
      if (match) return { class: 'Invalid', ...finding, message: message(match, output) };
    }
    return undefined;
  };
  return { fatal: firstOf(FATAL_SIGNS), weak: firstOf(WEAK_SIGNS) };
}
