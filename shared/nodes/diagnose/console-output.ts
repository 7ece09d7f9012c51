import { stripVTControlCharacters } from 'node:util';
import { EC2Client, GetConsoleOutputCommand } from '@aws-sdk/client-ec2';
import type { Case, Finding } from './finding.ts';

interface Sign extends Omit<Finding, 'class' | 'message'> {
  pattern: RegExp;
  class?: Finding['class'];
  /** A console can hold anything that a script printed, so only what a narrow group has matched may be repeated. */
  message(match: RegExpExecArray, output: string): string;
}

const READ_CONSOLE = 'Read the console with `aws ec2 get-console-output`';

const STEP_REASONS: [RegExp, string][] = [
  [/SSM answered \S*AccessDenied/, "the node role may not read the join token's parameter, or use its key"],
  [/SSM answered \S*ParameterNotFound/, "the join token's parameter does not exist"],
  [/SSM answered \S*Throttling/, 'SSM kept throttling the request for the join token'],
  [/does not hold a bootstrap token/, "the join token's parameter holds something else"],
  [/could not find a JWS signature|token id \S+ is invalid for this cluster/, 'the join token is wrong or has expired'],
  [/none of the public keys.*are pinned/, "kubeadm.certificateAuthority is not the cluster's"],
  [/failed to request the cluster-info ConfigMap/, 'the control plane did not answer'],
  [
    /failed while waiting for the kubelet to start|kubelet isn't running or healthy/,
    'kubelet does not stay up with its settings',
  ],
  [/curl: \(22\) .* error: 400/, "SSM refused the join token's parameter: it is missing, or closed to the node role"],
  [/curl: \((6|7|28)\) /, 'it could not reach SSM or a repository'],
  [
    /Unable to locate package|Unable to find a match|Version '\S+' for '\S+' was not found/,
    'a package was not found, or its repository not reached',
  ],
];

function describeStep([, step, status]: RegExpExecArray, output: string): string {
  // What an earlier step printed, and got past, is not the reason.
  const ownOutput = output.split(/nodeyard: step \S+ (?:already )?done/).at(-1) ?? '';
  const reason = STEP_REASONS.find(([pattern]) => pattern.test(ownOutput))?.[1];
  return `its install step ${step} failed with status ${status}${reason ? `, because ${reason}` : ''}.`;
}

/** nodeadm's last line, in its older JSON form and in its present one. */
const nodeadmFatal = (error: RegExp): RegExp => new RegExp(`Command failed.{1,6}error": ?".*(${error.source})`);

/** systemd shortens the line that reports a failure, and names the unit in full on the next. */
const unitFailed = (names: string): RegExp => new RegExp(`See 'systemctl status (${names})\\.service'`);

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
  ...[
    nodeadmFatal(
      /failed to decode|could not find NodeConfig|no config in chain|missing in cluster configuration|toml: /,
    ),
    /early-boot-config.*(Error parsing TOML|did not contain 'settings'|when PATCHing)/,
  ].map((pattern) => ({
    pattern,
    code: 'UserDataRejected',
    message: () => 'its image could not read its user data.',
    nextAction: 'Check that image.family matches the image, and any userData.nodeConfig or userData.bottlerocket.',
    certain: true,
  })),
];

/** These often follow from another cause, and a node may get past them. */
const WEAK_SIGNS: Sign[] = [
  {
    // One exit proves little, since kubelet may start ahead of containerd.
    pattern: /(nodeyard: kubelet exited with status \d[\s\S]*?){3}/,
    code: 'KubeletDidNotStart',
    message: () => 'its kubelet keeps exiting.',
    nextAction: 'Check kubelet.flags and kubelet.config; `journalctl -u kubelet` on the instance names the one.',
    certain: false,
  },
  {
    pattern: /EC2: DescribeInstances.*UnauthorizedOperation/,
    class: 'Denied',
    code: 'NodeRoleLacksPolicy',
    message: () => 'its role may not call ec2:DescribeInstances, from which it learns its name.',
    nextAction: 'Attach AmazonEKSWorkerNodePolicy, and check that no boundary or service control policy denies it.',
    certain: false,
  },
  {
    pattern:
      /EC2: DescribeInstances.*(i\/o timeout|no such host|deadline exceeded)|retrying request EC2\/DescribeInstances/,
    code: 'NoRouteOut',
    message: () => 'it cannot reach the EC2 API, from which it learns its name.',
    nextAction: 'Check its route, its network ACL, its DNS, and the security group of an ec2 endpoint.',
    certain: false,
  },
  {
    pattern: unitFailed('nodeadm-config|nodeadm-run|early-boot-config|pluto|sundog|settings-applier|kubelet'),
    code: 'BootstrapFailed',
    message: ([, unit]) => `its unit ${unit} failed, which happens on wrong settings and on network errors alike.`,
    nextAction: `${READ_CONSOLE}; the lines above the failure tell which.`,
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

export interface ConsoleFindings {
  /** Settles the matter. */
  fatal?: Finding;
  /** Counts only when nothing else is wrong. */
  weak?: Finding;
}

export function findingsIn(consoleText: string): ConsoleFindings {
  const output = stripVTControlCharacters(consoleText);
  const firstOf = (signs: Sign[]): Finding | undefined => {
    for (const { pattern, message, ...finding } of signs) {
      const match = pattern.exec(output);
      if (match) return { class: 'Invalid', ...finding, message: message(match, output) };
    }
    return undefined;
  };
  return { fatal: firstOf(FATAL_SIGNS), weak: firstOf(WEAK_SIGNS) };
}

export async function readConsole({ aws, instance }: Case): Promise<ConsoleFindings> {
  // Only Nitro instances give their latest output; the others give what was buffered shortly after boot.
  const read = (Latest?: true) =>
    aws.client(EC2Client).send(new GetConsoleOutputCommand({ InstanceId: instance.InstanceId, Latest }));
  const { Output = '' } = await read(true).catch((error: Error) => {
    if (error.name !== 'UnsupportedOperation') throw error;
    return read();
  });
  return findingsIn(Buffer.from(Output, 'base64').toString());
}
