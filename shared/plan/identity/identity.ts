import type { LaunchTemplateIamInstanceProfileSpecificationRequest } from '@aws-sdk/client-ec2';
import { tagList } from '../../spec/tags.ts';
import { digest } from '../digest.ts';
import type { Draft, ImagedDraft } from '../draft.ts';
import { found } from '../facts.ts';
import { supportName } from '../names.ts';
import { iamTags } from '../tags.ts';
import type { AccessPlan, Plan } from '../types.ts';
import { namesNodesById } from '../user-data/node-name.ts';
import { planRole, rolePathOf } from './role.ts';

export interface Identity extends Pick<Plan, 'role' | 'instanceProfile' | 'access'> {
  roleArn: string;
  /** For the launch template of a self-managed group. EKS makes a managed group's profile itself. */
  profileReference?: LaunchTemplateIamInstanceProfileSpecificationRequest;
}

export const nameInArn = (nameOrArn: string): string => nameOrArn.slice(nameOrArn.lastIndexOf('/') + 1);

const roleArnOf = ({ spec, context }: Draft, pathAndName: string): string =>
  `arn:${context.partition}:iam::${spec.cluster.account}:role${pathAndName}`;

function existingRoleArn(draft: Draft): string {
  const { role = '' } = draft.spec.iam;
  return found(draft.facts.identity.role)?.Arn ?? (role.startsWith('arn:') ? role : roleArnOf(draft, `/${role}`));
}

const isAdoptedRole = ({ spec, context }: Draft, roleArn: string): boolean =>
  Boolean(spec.adopted) && context.pins.adoption?.roleArn === roleArn;

function accessFor(draft: ImagedDraft, roleArn: string): AccessPlan | undefined {
  const { facts, image } = draft;
  if (!facts.cluster) return undefined;
  const mode = facts.cluster.accessConfig?.authenticationMode ?? 'CONFIG_MAP';
  // An entry would outrank the mapping by which an adopted group's nodes have joined so far.
  const isMapped = mode !== 'API' && isAdoptedRole(draft, roleArn) && facts.identity.accessEntry === 'missing';
  return {
    via: mode === 'CONFIG_MAP' || isMapped ? 'aws-auth' : 'access-entry',
    roleArn,
    type: image.family === 'windows' ? 'EC2_WINDOWS' : namesNodesById(draft) ? 'EC2' : 'EC2_LINUX',
  };
}

export function planIdentity(draft: ImagedDraft): Identity {
  const { spec } = draft;
  const { role: namedRole, instanceProfile: namedProfile } = spec.iam;
  const Path = rolePathOf(draft);
  const role = (namedRole ?? namedProfile) ? undefined : planRole(draft);
  const roleArn = role ? roleArnOf(draft, `${Path}${role.input.RoleName}`) : existingRoleArn(draft);
  const access = accessFor(draft, roleArn);
  if (spec.type === 'managed') {
    // EKS cannot tell that a custom image is Windows, and would admit its role as Linux nodes' unless it finds it admitted.
    const isCustomWindows = draft.image.family === 'windows' && !draft.image.amiType;
    if (isCustomWindows || access?.type === 'EC2') return { role, roleArn, access };
    // EKS has been seen to write a role into aws-auth with its path, and such a mapping never matches.
    const mayNotMatch = access?.via === 'aws-auth' && /:role\/.*\//.test(roleArn) && !isAdoptedRole(draft, roleArn);
    return mayNotMatch ? { role, roleArn, access: { ...access, precaution: true } } : { role, roleArn };
  }

  if (namedProfile) {
    const profileReference = namedProfile.startsWith('arn:') ? { Arn: namedProfile } : { Name: namedProfile };
    return { roleArn, access, profileReference };
  }
  // Another role gets another profile: swapping the role in a profile would cut off the nodes that still run.
  const Name = role && !spec.iam.roleName ? role.input.RoleName : supportName(spec, [digest(roleArn, 8)]);
  const input = { InstanceProfileName: Name, Path, Tags: tagList(iamTags(draft)) };
  return {
    role,
    roleArn,
    access,
    instanceProfile: { input, roleName: nameInArn(roleArn) },
    profileReference: { Name },
  };
}
