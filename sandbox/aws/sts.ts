import { AssumeRoleCommand, GetCallerIdentityCommand } from '@aws-sdk/client-sts';
import { accessDenied, fail } from './aws-error.ts';
import { issueCredentials, sessionTokenUntil } from './callers.ts';
import { accountOf, digest } from './context.ts';
import { operation, type Service } from './service.ts';

const ROLE_ARN = /^arn:([\w-]+):iam::(\d{12}):role\/(?:.*\/)?([\w+=,.@-]+)$/;
const HOUR = 3600;

const userIdOf = (arn: string) => `AROA${digest(arn, 17).toUpperCase()}`;

function invalid(message: string): never {
  return fail('ValidationError', message);
}

const assumeRole = operation(AssumeRoleCommand, (input, { cloud, caller, now }) => {
  const { RoleArn, RoleSessionName: sessionName, DurationSeconds = HOUR, Policy: sessionPolicy } = input;
  const [, partition, account = '', roleName] = ROLE_ARN.exec(RoleArn) ?? invalid(`${RoleArn} is invalid`);
  if (!/^[\w+=,.@-]{2,64}$/.test(sessionName)) invalid(`Value '${sessionName}' at 'roleSessionName' is not valid`);
  if (!/^[\w+=,.@-]{2,64}$/.test(input.SourceIdentity ?? 'unset')) invalid("Value at 'sourceIdentity' is not valid");
  if (sessionPolicy && sessionPolicy.length > 2048) invalid("Value at 'policy' must be at most 2048 characters long");
  if (caller.roleName && DurationSeconds > HOUR) {
    invalid('The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.');
  }
  if (now < (accountOf(cloud, account).assumableAt ?? 0)) {
    throw accessDenied(
      'sts',
      `User: ${caller.arn} is not authorized to perform: sts:AssumeRole on resource: ${RoleArn}`,
    );
  }

  const issued = issueCredentials(cloud, { partition, account, roleName, sessionName, sessionPolicy });
  const Expiration = now + DurationSeconds * 1000;
  return {
    Credentials: {
      AccessKeyId: issued.accessKeyId,
      SecretAccessKey: issued.secretAccessKey,
      SessionToken: sessionTokenUntil(Expiration),
      Expiration,
    },
    AssumedRoleUser: {
      Arn: `arn:${partition}:sts::${account}:assumed-role/${roleName}/${sessionName}`,
      AssumedRoleId: `${userIdOf(RoleArn)}:${sessionName}`,
    },
  };
});

const getCallerIdentity = operation(GetCallerIdentityCommand, (_input, { caller }) => ({
  Account: caller.account,
  Arn: caller.arn,
  UserId: userIdOf(caller.arn),
}));

export const sts: Service = { name: 'sts', protocol: 'awsQuery', operations: [assumeRole, getCallerIdentity] };
