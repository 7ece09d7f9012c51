import { GetPolicyVersionCommand } from '@aws-sdk/client-iam';
import * as z from 'zod';
import { arnOf, type Context, extension } from '../context.ts';
import { operation, type Service } from '../service.ts';
import { own, type Table } from '../state/wire.ts';
import { setting } from '../world/facts.ts';
import { checkPolicyArn } from './policies.ts';

/** JSON, by ARN. */
const statedDocuments = ({ account }: Context) => extension<Table<string>>(account, 'policyDocuments', () => ({}));

/** JSON, by name: the policies that the member role's stack makes in every account. */
export const shippedDocuments = ({ cloud }: Context) => extension<Table<string>>(cloud, 'shippedPolicies', () => ({}));

/** The simulator does not hold the text of AWS's policies. It gives none that neither a world nor the stack states. */
const getPolicyVersion = operation(GetPolicyVersionCommand, ({ PolicyArn, VersionId }, context) => {
  const arn = checkPolicyArn(context, PolicyArn);
  const name = arn.replace(arnOf(context, 'iam', 'policy/'), '');
  const text = own(statedDocuments(context), arn) ?? own(shippedDocuments(context), name);
  return { PolicyVersion: { VersionId, IsDefaultVersion: true, Document: text && encodeURIComponent(text) } };
});

const statedVersions = setting(
  z.array(z.looseObject({ Arn: z.string(), Document: z.looseObject({}) })),
  (context, versions) => {
    for (const { Arn, Document } of versions) statedDocuments(context)[Arn] = JSON.stringify(Document);
  },
);

export const policyVersions: Service = {
  name: 'iam',
  protocol: 'awsQuery',
  operations: [getPolicyVersion],
  world: { PolicyVersions: statedVersions },
};
