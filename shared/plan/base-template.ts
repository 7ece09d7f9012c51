import type { _InstanceType, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { Spec } from '../spec/request/node-group.ts';
import { unique, unlessEmpty } from './compact.ts';
import { digest } from './digest.ts';
import { type Facts, found } from './facts.ts';
import type { Pins } from './types.ts';

export const baseDataOf = (template: Facts['baseTemplate']): ResponseLaunchTemplateData =>
  found(template)?.LaunchTemplateData ?? {};

/** The version to read. Undefined means the template's default, which is then pinned. */
export function baseVersion({ launchTemplate }: Spec, { baseTemplate: pin }: Pins): number | undefined {
  if (!launchTemplate) return undefined;
  return launchTemplate.version ?? (pin?.chosenFor === digest(launchTemplate) ? pin.version : undefined);
}

export function baseTemplatePin({ launchTemplate }: Spec, template: Facts['baseTemplate']): Pins['baseTemplate'] {
  const version = found(template)?.VersionNumber;
  return launchTemplate && version ? { chosenFor: digest(launchTemplate), version } : undefined;
}

/**
 * The request, with what it leaves open and the user's template decides written into its own fields.
 * Discovery and the rules then check those choices like any others.
 */
export function withBaseChoices(spec: Spec, base: ResponseLaunchTemplateData): Spec {
  if (!spec.launchTemplate) return spec;
  const { image, iam, placement, network } = spec;
  const namesImage = image.id ?? image.ssmParameter ?? image.name ?? image.release ?? (spec.adopted && image.family);
  const namesIdentity = Object.keys(iam).length > 0 || spec.type === 'managed';
  const primary = base.NetworkInterfaces?.find((entry) => !entry.DeviceIndex && !entry.NetworkCardIndex);
  const groups = [...(base.SecurityGroupIds ?? []), ...(primary?.Groups ?? []), ...(network.securityGroups ?? [])];
  const baseTypes: _InstanceType[] = base.InstanceType && !spec.instanceRequirements ? [base.InstanceType] : [];
  const baseGroup = placement.strategy ? undefined : (base.Placement?.GroupName ?? base.Placement?.GroupId);

  return {
    ...spec,
    instanceTypes: unlessEmpty(spec.instanceTypes) ?? baseTypes,
    image: namesImage ? image : { ...image, ...imageChoice(base.ImageId) },
    iam: namesIdentity ? iam : { instanceProfile: base.IamInstanceProfile?.Arn ?? base.IamInstanceProfile?.Name },
    placement: {
      ...placement,
      group: placement.group ?? (baseGroup || undefined),
      tenancy: placement.tenancy ?? base.Placement?.Tenancy,
    },
    network: {
      ...network,
      securityGroups: unlessEmpty(unique(groups)),
      publicIp: network.publicIp ?? primary?.AssociatePublicIpAddress,
    },
  };
}

const SSM_PREFIX = 'resolve:ssm:';

export const imageChoice = (imageId?: string): Spec['image'] =>
  imageId?.startsWith(SSM_PREFIX) ? { ssmParameter: imageId.slice(SSM_PREFIX.length) } : { id: imageId };
