import { matches } from '../../spec/operator-config/pattern.ts';
import type { policyPresets } from '../../spec/request/identity.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { unique } from '../compact.ts';
import type { PlanContext } from '../types.ts';
import { policyArn } from './role.ts';

/**
 * The action without which a preset or one of AWS's node policies is pointless. A boundary may well trim the rest, so
 * these are not compared action by action.
 */
export const PRESET_ACTIONS: Record<(typeof policyPresets)[number], string> = {
  imageBuilder: 'ecr:PutImage',
  autoScaler: 'autoscaling:SetDesiredCapacity',
  externalDNS: 'route53:ChangeResourceRecordSets',
  certManager: 'route53:ChangeResourceRecordSets',
  appMesh: 'appmesh:DescribeMesh',
  appMeshPreview: 'appmesh-preview:DescribeMesh',
  ebs: 'ec2:CreateVolume',
  fsx: 'fsx:DescribeFileSystems',
  efs: 'elasticfilesystem:DescribeFileSystems',
  awsLoadBalancerController: 'elasticloadbalancing:CreateLoadBalancer',
  xRay: 'xray:PutTraceSegments',
  cloudWatch: 'cloudwatch:PutMetricData',
};

const POLICY_ACTIONS = new Map([
  ['AmazonEKSWorkerNodePolicy', 'ec2:DescribeInstances'],
  ['AmazonEKS_CNI_Policy', 'ec2:AssignPrivateIpAddresses'],
  ['AmazonEC2ContainerRegistryPullOnly', 'ecr:BatchGetImage'],
  ['AmazonEC2ContainerRegistryReadOnly', 'ecr:BatchGetImage'],
  ['AmazonEC2ContainerRegistryPowerUser', PRESET_ACTIONS.imageBuilder],
  ['AmazonSSMManagedInstanceCore', 'ssm:UpdateInstanceInformation'],
  ['CloudWatchAgentServerPolicy', PRESET_ACTIONS.cloudWatch],
  ['AmazonEBSCSIDriverPolicy', PRESET_ACTIONS.ebs],
  ['AWSXRayDaemonWriteAccess', PRESET_ACTIONS.xRay],
]);

export const keyActionOf = (arn: string): string | undefined =>
  arn.includes(':iam::aws:') ? POLICY_ACTIONS.get(arn.slice(arn.lastIndexOf('/') + 1)) : undefined;

/** The boundary of the role that the pipeline creates, unless it is the installation's and the role asks for no more. */
export function boundaryToCheck({ iam }: Spec, { defaultBoundaryArn }: PlanContext): string | undefined {
  if (iam.role || iam.instanceProfile) return undefined;
  const asksForMore = iam.presets?.length || iam.policies?.length || iam.inlinePolicy;
  return iam.permissionsBoundary ?? (asksForMore ? defaultBoundaryArn : undefined);
}

export const policiesToRead = ({ iam }: Spec, { partition }: PlanContext): string[] =>
  (iam.policies ?? []).map((policy) => policyArn(`arn:${partition}`, policy)).filter((arn) => !keyActionOf(arn));

interface Statement {
  Effect?: unknown;
  Action?: unknown;
  NotAction?: unknown;
  Resource?: unknown;
  Condition?: unknown;
}

/** An inline policy is the user's own JSON, of any shape. */
const statementsOf = (document: string): Statement[] =>
  [JSON.parse(document).Statement ?? []].flat().filter((statement) => typeof statement === 'object' && statement);

const textsOf = (value: unknown): string[] => [value].flat().filter((item) => typeof item === 'string');

export const actionsAllowedBy = (document: string): string[] =>
  unique(statementsOf(document).flatMap(({ Effect, Action }) => (Effect === 'Allow' ? textsOf(Action) : [])));

const covers = (pattern: string, action: string): boolean =>
  matches(pattern.toLowerCase().replaceAll('?', '*'), action.toLowerCase());

/** Errs towards yes: resources and conditions are not evaluated, and `s3:Get*` passes if any such action does. */
export function boundaryAllows(boundary: string, action: string): boolean {
  const statements = statementsOf(boundary);
  const isCovered = (patterns: unknown): boolean => textsOf(patterns).some((pattern) => covers(pattern, action));
  const isTouched = (patterns: unknown): boolean =>
    isCovered(patterns) || textsOf(patterns).some((pattern) => covers(action, pattern));
  const isAllowed = statements.some(
    ({ Effect, Action, NotAction }) => Effect === 'Allow' && (NotAction ? !isCovered(NotAction) : isTouched(Action)),
  );
  const isDenied = statements.some(
    ({ Effect, Action, NotAction, Resource, Condition }) =>
      Effect === 'Deny' &&
      !Condition &&
      textsOf(Resource).includes('*') &&
      (NotAction ? !isTouched(NotAction) : isCovered(Action)),
  );
  return isAllowed && !isDenied;
}
