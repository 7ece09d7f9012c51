import {
  CreateNodegroupCommand,
  type CreateNodegroupCommandInput,
  DeleteNodegroupCommand,
  DescribeUpdateCommand,
  EKSClient,
  type Nodegroup,
  TagResourceCommand,
  UntagResourceCommand,
  type Update,
  UpdateNodegroupConfigCommand,
  UpdateNodegroupVersionCommand,
} from '@aws-sdk/client-eks';
import { isNotFound, unlessMissing } from '../aws/errors.ts';
import type { ManagedUnit, Size } from '../plan/types.ts';
import type { FieldChange } from '../spec/change.ts';
import { diffAsgTags, retagAsg } from './asg-tags.ts';
import { resizeAsg } from './auto-scaling-group.ts';
import { diffTags, diffWanted } from './diff.ts';
import type { LiveUnit } from './live-unit.ts';
import { isUpdatable } from './live-unit.ts';
import { type ConfigPatch, diffConfig } from './managed-config.ts';
import { clientToken, creating, notVisibleYet, type Scope } from './scope.ts';

/** EKS sees a new role, its policies and a new template some seconds after they were made. */
const TOO_EARLY =
  /(role|launch template).*(cannot be found|not found|does not exist|could not be assumed|Managed Policies|has been taken)/i;

const addressOf = ({ clusterName, nodegroupName }: Nodegroup) => ({ clusterName, nodegroupName });

/** Version 0 leaves the input's own: an adopted group may have another's template, or none. */
const templateAt = ({ launchTemplate }: CreateNodegroupCommandInput, version: number) =>
  version > 0 ? { ...launchTemplate, version: `${version}` } : launchTemplate;

export function managedInput(
  { input }: ManagedUnit,
  version: number,
  { min, desired, max }: Size,
): CreateNodegroupCommandInput {
  return {
    ...input,
    launchTemplate: templateAt(input, version),
    scalingConfig: { minSize: min, desiredSize: desired, maxSize: max },
  };
}

/** With a custom AMI the plan has neither version nor release, and EKS forbids both. */
export const versionsOf = ({ input }: ManagedUnit, templateVersion: number) => ({
  version: input.version,
  releaseVersion: input.releaseVersion,
  launchTemplate: templateAt(input, templateVersion),
});

/** Any of these replaces every node. */
export const diffVersions = (live: Nodegroup, unit: ManagedUnit, templateVersion: number): FieldChange[] =>
  diffWanted(live, versionsOf(unit, templateVersion));

export function compareInPlace(
  scope: Scope,
  { nodegroup = {}, asg, tags }: LiveUnit,
  unit: ManagedUnit,
  rolls: boolean,
): FieldChange[] {
  return [
    ...diffConfig(nodegroup, unit, rolls).fields,
    ...diffTags(scope, tags, unit.input.tags ?? {}, 'tags').fields,
    ...(asg ? diffAsgTags(scope, asg, unit.asgTags, 'asgTags').fields : []),
  ];
}

/** `attempt` tells a group that is made again after a failure from a repeat of the first call. */
export async function createManagedGroup(
  scope: Scope,
  input: CreateNodegroupCommandInput,
  attempt: number,
): Promise<void> {
  const create = new CreateNodegroupCommand({ ...input, clientRequestToken: clientToken(scope, input, attempt) });
  await creating(`managed node group ${input.nodegroupName}`, scope.aws.client(EKSClient).send(create)).catch(
    (error: Error) => {
      throw TOO_EARLY.test(error.message) ? notVisibleYet(`role or launch template (${error.message})`) : error;
    },
  );
}

export async function retagManagedGroup(
  scope: Scope,
  { nodegroup, asg, tags }: LiveUnit,
  unit: ManagedUnit,
): Promise<void> {
  const eks = scope.aws.client(EKSClient);
  const resourceArn = nodegroup?.nodegroupArn;
  const { set, remove } = diffTags(scope, tags, unit.input.tags ?? {});
  if (remove.length > 0) await eks.send(new UntagResourceCommand({ resourceArn, tagKeys: remove }));
  if (Object.keys(set).length > 0) await eks.send(new TagResourceCommand({ resourceArn, tags: set }));
  if (asg) await retagAsg(scope, asg, unit.asgTags);
}

/** The update's id, or nothing while another update is under way: EKS takes one at a time. */
async function started(call: Promise<{ update?: Update }>): Promise<string | undefined> {
  try {
    return (await call).update?.id;
  } catch (error) {
    if ((error as Error).name === 'ResourceInUseException') return undefined;
    throw error;
  }
}

/** No derived token: setting the same values twice is harmless, and a roll may rightly ask for one size twice. */
export const updateConfig = ({ aws }: Scope, live: Nodegroup, patch: ConfigPatch): Promise<string | undefined> =>
  started(aws.client(EKSClient).send(new UpdateNodegroupConfigCommand({ ...addressOf(live), ...patch })));

/** Goes through EKS, unless EKS has given the group up or the group is on its way out. False while EKS is busy. */
export async function setBounds(
  scope: Scope,
  live: LiveUnit,
  { min, max }: Pick<Size, 'min' | 'max'>,
  isLeaving: boolean,
): Promise<boolean> {
  const { nodegroup, asg, size } = live;
  if (!nodegroup || nodegroup.status === 'CREATE_FAILED' || isLeaving) {
    await resizeAsg(scope, asg?.AutoScalingGroupName ?? '', { min, max });
    return true;
  }
  if (!isUpdatable(live)) return false;
  // EKS checks new bounds against its own idea of the desired size, which lags behind the ASG's.
  const known = nodegroup.scalingConfig?.desiredSize ?? 0;
  const desiredSize = known < min || known > max ? size.desired : undefined;
  return (
    (await updateConfig(scope, nodegroup, { scalingConfig: { minSize: min, maxSize: max, desiredSize } })) !== undefined
  );
}

export function updateVersion(
  scope: Scope,
  live: Nodegroup,
  unit: ManagedUnit,
  { templateVersion, force }: { templateVersion: number; force: boolean },
): Promise<string | undefined> {
  const input = { ...addressOf(live), ...versionsOf(unit, templateVersion), force };
  const update = new UpdateNodegroupVersionCommand({ ...input, clientRequestToken: clientToken(scope, input) });
  return started(scope.aws.client(EKSClient).send(update));
}

export async function describeUpdate(
  { aws, cluster }: Scope,
  nodegroupName: string,
  updateId: string,
): Promise<Update> {
  const describe = new DescribeUpdateCommand({ name: cluster.name, nodegroupName, updateId });
  const update = (await unlessMissing(aws.client(EKSClient).send(describe)))?.update;
  if (!update) throw notVisibleYet(`update ${updateId}`);
  return update;
}

/** False while EKS is busy with the group. */
export async function deleteManagedGroup({ aws }: Scope, live: Nodegroup): Promise<boolean> {
  try {
    await aws.client(EKSClient).send(new DeleteNodegroupCommand(addressOf(live)));
    return true;
  } catch (error) {
    if (isNotFound(error)) return true;
    if ((error as Error).name === 'ResourceInUseException') return false;
    throw error;
  }
}
