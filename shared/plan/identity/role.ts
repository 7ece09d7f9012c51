import { tagList } from '../../spec/tags.ts';
import { compact, unique } from '../compact.ts';
import type { Draft, ImagedDraft } from '../draft.ts';
import { idOf, roleName } from '../names.ts';
import { iamTags } from '../tags.ts';
import type { RolePlan } from '../types.ts';
import { PRESETS } from './presets.ts';
import { allow, policyDocument, type Statement } from './statement.ts';

export const ROLE_PATH = '/nodeyard/';

/** A member role may create roles only under the pipeline's path, so there the request's path goes inside it. */
export function rolePathOf({ spec: { iam }, context }: Draft): string {
  const { path = ROLE_PATH } = iam;
  return !context.defaultBoundaryArn || path.startsWith(ROLE_PATH) ? path : `${ROLE_PATH}${path.slice(1)}`;
}

/** A name stands for one of AWS's own policies. */
export const policyArn = (arn: string, policy: string): string =>
  policy.startsWith('arn:') ? policy : `${arn}:iam::aws:policy/${policy}`;

/** What a node needs to join: AWS's policies by name, and statements of our own by the name of their policy. */
function joiningRights({ spec, cluster }: ImagedDraft, arn: string): [string[], Record<string, Statement[]>] {
  if (spec.kubeadm) {
    const name = spec.kubeadm.joinTokenParameter;
    const parameter = `${arn}:ssm:${spec.cluster.region}:${spec.cluster.account}:parameter/${name.replace(/^\//, '')}`;
    return [[], { 'join-token': [allow({ ssm: 'GetParameter' }, name.startsWith('arn:') ? name : parameter)] }];
  }
  const worker = ['AmazonEKSWorkerNodePolicy', 'AmazonEC2ContainerRegistryPullOnly'];
  if (cluster.ipFamily === 'ipv4') return [[...worker, 'AmazonEKS_CNI_Policy'], {}];

  // AWS's managed policy for the CNI covers IPv4 only.
  const ipv6 = [
    allow({
      ec2: 'AssignIpv6Addresses DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces DescribeTags',
    }),
    allow({ ec2: 'CreateTags' }, `${arn}:ec2:*:*:network-interface/*`),
  ];
  return [worker, { 'cni-ipv6': ipv6 }];
}

export function planRole(draft: ImagedDraft): RolePlan {
  const { spec, context, image } = draft;
  const { permissionsBoundary, policies = [], presets = [], inlinePolicy } = spec.iam;
  const arn = `arn:${context.partition}`;
  const [managed, statements] = joiningRights(draft, arn);
  for (const name of presets) {
    const preset = PRESETS[name];
    if (typeof preset === 'string') managed.push(preset);
    else statements[name] = preset(arn);
  }

  const documents = Object.entries(statements).map(([name, list]) => [name, policyDocument(list)]);
  const Service = context.partition === 'aws-cn' ? 'ec2.amazonaws.com.cn' : 'ec2.amazonaws.com';
  return {
    input: compact({
      RoleName: roleName(spec, image.family === 'windows'),
      Path: rolePathOf(draft),
      Description: `Nodes of ${idOf(spec)}`,
      AssumeRolePolicyDocument: policyDocument([{ Effect: 'Allow', Principal: { Service }, Action: 'sts:AssumeRole' }]),
      PermissionsBoundary: permissionsBoundary ?? context.defaultBoundaryArn,
      Tags: tagList(iamTags(draft)),
    }),
    policyArns: unique([...managed, ...policies].map((policy) => policyArn(arn, policy))),
    inlinePolicies: { ...Object.fromEntries(documents), ...(inlinePolicy && { custom: JSON.stringify(inlinePolicy) }) },
  };
}
