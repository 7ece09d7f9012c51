import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { AS_FOUND } from '../plan/adoption.ts';
import { imageChoice } from '../plan/base-template.ts';
import { apparentFamilyOf, pinOf } from '../plan/image/resolve.ts';
import { namesOwnImage, variantFor, versionByName } from '../plan/image/variant.ts';
import type { ImagePin } from '../plan/types.ts';
import { showsJoin } from '../plan/user-data/adopted.ts';
import { decodeBase } from '../plan/user-data/base-template.ts';
import type { ImageFamily } from '../spec/request/machine.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { FoundUnit } from './inspect.ts';

const FAMILY_BY_AMI_TYPE: [RegExp, ImageFamily][] = [
  [/^AL2023_/, 'al2023'],
  [/^AL2_/, 'al2'],
  [/^BOTTLEROCKET_/, 'bottlerocket'],
  [/^WINDOWS_/, 'windows'],
];

export const userDataOf = ({ data }: FoundUnit): string => decodeBase(data.UserData ?? '') ?? '';

const stockFamilyOf = ({ live }: FoundUnit): ImageFamily | undefined =>
  FAMILY_BY_AMI_TYPE.find(([pattern]) => pattern.test(live.nodegroup?.amiType ?? ''))?.[1];

/** A custom image may have any name, and then its user data tells how it joins. */
export const familyFound = (unit: FoundUnit): ImageFamily | undefined =>
  stockFamilyOf(unit) ??
  (unit.image && apparentFamilyOf(unit.image)) ??
  (['windows', 'al2', 'al2023', 'bottlerocket'] as const).find((family) => showsJoin(family, userDataOf(unit)));

function editionIn(name: string): string | undefined {
  const [, kind, year] = /^WINDOWS_(CORE|FULL)_(\d+)/.exec(name) ?? [];
  if (kind) return `${year}-${kind.toLowerCase()}`;
  return /[_-]fips\b/i.test(name) ? 'fips' : undefined;
}

/** Whether the image is a release of the one that nodeyard would choose for these types, so that `upgrade` can move it. */
function isStock({ image }: FoundUnit, family: ImageFamily | undefined, types: InstanceTypeInfo[]): boolean {
  const { accelerator } = variantFor(types);
  const name = image?.Name ?? '';
  if (image?.ImageOwnerAlias !== 'amazon') return false;
  if (family === 'al2023') return name.startsWith('amazon-eks-node-al2023-') && name.includes(`-${accelerator}-`);
  if (family === 'al2')
    return name.startsWith('amazon-eks-') && name.includes('-gpu-') === (accelerator !== 'standard');
  return (
    family === 'bottlerocket' &&
    name.startsWith('bottlerocket-aws-k8s-') &&
    name.includes('-nvidia') === (accelerator === 'nvidia')
  );
}

/** The request's `image`. It names no release, which would go stale: the live one is pinned instead. */
export function imageFields(unit: FoundUnit, types: InstanceTypeInfo[]): Spec['image'] {
  const family = familyFound(unit);
  const { nodegroup } = unit.live;
  const isPublished = nodegroup ? stockFamilyOf(unit) : isStock(unit, family, types);
  if (isPublished) return { family, edition: editionIn(nodegroup?.amiType ?? unit.image?.Name ?? '') };
  return { family, ...imageChoice(unit.data.ImageId) };
}

/** The running image as a pin, unless the request names another. */
export function imagePinFor(spec: Spec, unit: FoundUnit, clusterVersion = ''): ImagePin | undefined {
  const { image, live } = unit;
  const family = spec.image.family ?? (namesOwnImage(spec.image) || spec.launchTemplate ? familyFound(unit) : 'al2023');
  const isOfFamily = family === 'kubeadm' || namesOwnImage(spec.image) || family === familyFound(unit);
  if (!image || !family || !isOfFamily || spec.image.id || spec.image.release) return undefined;
  const ofEks = stockFamilyOf(unit) && live.nodegroup;
  const kubernetesVersion =
    ofEks?.version ??
    versionByName(image.Name) ??
    spec.image.kubernetesVersion ??
    spec.kubeadm?.version ??
    clusterVersion;
  if ((spec.image.kubernetesVersion ?? kubernetesVersion) !== kubernetesVersion) return undefined;
  const release =
    ofEks?.releaseVersion ?? (namesOwnImage(spec.image) ? undefined : /-v(\d[\w.-]*)$/.exec(image.Name ?? '')?.[1]);
  return pinOf({ chosenFor: AS_FOUND, variant: variantFor([]) }, image, { family, release, kubernetesVersion });
}
