import { GetPolicyCommand, GetPolicyVersionCommand, IAMClient } from '@aws-sdk/client-iam';
import { type BoundaryFacts, found, type Lookup } from '../../plan/facts.ts';
import { boundaryToCheck, policiesToRead } from '../../plan/identity/boundary.ts';
import type { PlanContext } from '../../plan/types.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Aws } from '../clients.ts';
import { forEachKey, LIFETIMES, lookUp } from './lookup.ts';

const documentOf = (aws: Aws, PolicyArn: string): Promise<Lookup<string>> =>
  lookUp(aws, `policy ${PolicyArn}`, LIFETIMES.changing, async () => {
    const iam = aws.client(IAMClient);
    const VersionId = (await iam.send(new GetPolicyCommand({ PolicyArn }))).Policy?.DefaultVersionId;
    const { Document } = (await iam.send(new GetPolicyVersionCommand({ PolicyArn, VersionId }))).PolicyVersion ?? {};
    return Document && decodeURIComponent(Document);
  });

export async function discoverBoundary(aws: Aws, spec: Spec, context: PlanContext): Promise<BoundaryFacts | undefined> {
  const arn = boundaryToCheck(spec, context);
  if (!arn) return undefined;
  const document = await documentOf(aws, arn);
  const arns = found(document) ? policiesToRead(spec, context) : [];
  return { arn, document, policies: await forEachKey(arns, (policy) => documentOf(aws, policy)) };
}
