import { GetPolicyCommand, GetRoleCommand, IAMClient } from '@aws-sdk/client-iam';
import type { Aws } from '../aws/clients.ts';
import { unlessMissing } from '../aws/errors.ts';
import type { Check } from '../spec/api.ts';
import { check, doubtful, type Finding, failed, ok } from './check.ts';

const SERVICE_LINKED_ROLES = {
  AWSServiceRoleForAutoScaling: 'autoscaling.amazonaws.com',
  AWSServiceRoleForAmazonEKSNodegroup: 'eks-nodegroup.amazonaws.com',
};

export const checkMemberRole = (aws: Aws): Promise<Check> =>
  check('member-role', async () => {
    await aws.credentials();
    const { memberRole } = aws.host.settings;
    return ok(memberRole ? `The role ${memberRole} can be assumed.` : 'The pipeline uses your own credentials.');
  });

async function boundary({ host, account, client }: Aws): Promise<Finding> {
  const { nodeBoundary, partition } = host.settings;
  if (!nodeBoundary) return { result: 'skipped', message: 'This installation puts no boundary on node roles.' };
  const PolicyArn = `arn:${partition}:iam::${account}:policy/${nodeBoundary}`;
  return (await unlessMissing(client(IAMClient).send(new GetPolicyCommand({ PolicyArn }))))
    ? ok(`The policy ${nodeBoundary} exists.`)
    : failed(
        `The policy ${nodeBoundary} is missing, so no node role can be created.`,
        'Install deploy/member-account.yml.',
      );
}

async function serviceLinkedRoles({ client }: Aws): Promise<Finding> {
  const lookUps = Object.entries(SERVICE_LINKED_ROLES).map(async ([RoleName, service]) =>
    (await unlessMissing(client(IAMClient).send(new GetRoleCommand({ RoleName })))) ? [] : [{ RoleName, service }],
  );
  const missing = (await Promise.all(lookUps)).flat();
  if (missing.length === 0) return ok('Auto Scaling and EKS have their service-linked roles.');
  const commands = missing.map(({ service }) => `aws iam create-service-linked-role --aws-service-name ${service}`);
  return doubtful(
    `Missing: ${missing.map(({ RoleName }) => RoleName).join(', ')}. AWS creates them with the first group.`,
    `If a key policy must name them before that, run: ${commands.join('; ')}`,
  );
}

export const checkAccount = (aws: Aws): Promise<Check[]> =>
  Promise.all([
    check('node-boundary', () => boundary(aws)),
    check('service-linked-roles', () => serviceLinkedRoles(aws)),
  ]);
