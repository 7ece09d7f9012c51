import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import type { AwsCredentialIdentity, Provider } from '@smithy/types';
import { Failure } from '../spec/errors.ts';
import { cached } from './cache.ts';
import type { Host } from './host.ts';

/** A session policy only ever narrows the member role, so these wildcards grant nothing. */
const READ_ONLY = JSON.stringify({
  Version: '2012-10-17',
  Statement: [
    {
      Effect: 'Allow',
      Action: [
        'autoscaling:Describe*',
        'cloudformation:DescribeStacks',
        'cloudformation:ListStackResources',
        'ec2:Describe*',
        'ec2:Get*',
        'eks:Describe*',
        'eks:List*',
        'events:Describe*',
        'events:List*',
        'iam:Get*',
        'iam:List*',
        'kms:DescribeKey',
        'kms:Decrypt',
        'kms:Get*',
        'kms:List*',
        // Of relays. What the session may do in a cluster is up to RBAC.
        'lambda:InvokeFunction',
        'organizations:Describe*',
        'organizations:List*',
        'resource-groups:Get*',
        'resource-groups:List*',
        'servicequotas:Get*',
        'ssm:Get*',
        'tag:GetResources',
      ],
      Resource: '*',
    },
  ],
});

/** Role chaining allows an hour. The SDK asks again for credentials that have under five minutes left. */
const REUSE_SECONDS = 45 * 60;

export function memberCredentials(
  host: Host,
  account: string,
  access: 'read' | 'write',
  sourceIdentity?: string,
): Provider<AwsCredentialIdentity> {
  const { settings } = host;
  const sts = cached(host, 'sts', Infinity, () => new STSClient({ ...host.members, region: settings.region } as never));
  if (!settings.memberRole) return account === settings.account ? sts.config.credentials : () => refuse(host, account);

  const input = {
    RoleArn: `arn:${settings.partition}:iam::${account}:role/${settings.memberRole}`,
    RoleSessionName: `nodeyard-${access}`,
    Policy: access === 'read' ? READ_ONLY : undefined,
  };
  const assume = async (): Promise<AwsCredentialIdentity> => {
    const { Credentials } = await sts
      .send(new AssumeRoleCommand({ ...input, SourceIdentity: sourceIdentity }))
      .catch((error: Error) => {
        // Accounts are updated one by one, and a role's trust may not allow a source identity yet.
        if (sourceIdentity && error.name === 'AccessDenied') return sts.send(new AssumeRoleCommand(input));
        throw error;
      })
      .catch((cause: Error) => {
        if (cause.name !== 'AccessDenied') throw cause;
        throw new Failure(
          'Denied',
          'MemberRoleUnavailable',
          `The role ${settings.memberRole} cannot be assumed in account ${account}.`,
          {
            nextAction: 'Install deploy/member-account.yml in that account.',
            cause,
          },
        );
      });
    return {
      accessKeyId: Credentials?.AccessKeyId ?? '',
      secretAccessKey: Credentials?.SecretAccessKey ?? '',
      sessionToken: Credentials?.SessionToken,
      expiration: Credentials?.Expiration,
    };
  };
  return () => cached(host, `credentials ${account} ${access} ${sourceIdentity}`, REUSE_SECONDS, assume);
}

function refuse({ settings }: Host, account: string): Promise<never> {
  const message = `The request names account ${account}, but these credentials belong to ${settings.account}.`;
  return Promise.reject(
    new Failure('Denied', 'WrongAccount', message, { nextAction: "Use that account's credentials." }),
  );
}
