import type { Image } from '@aws-sdk/client-ec2';
import type { AMITypes } from '@aws-sdk/client-eks';
import { type Problem, problem } from '../../spec/problem.ts';
import type { ImageFamily } from '../../spec/request/machine.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { compact } from '../compact.ts';
import type { Facts } from '../facts.ts';
import type { ImagePin } from '../types.ts';
import type { ImageQuery } from './query.ts';
import type { ImageSource } from './stock.ts';
import { familyByName, minorOf, namesOwnImage, versionByName } from './variant.ts';

export interface NodeImage {
  pin: ImagePin;
  family: ImageFamily;
  /** Set when EKS supplies the image and its bootstrap: a managed group on a stock image. */
  amiType?: AMITypes;
  /** Chosen by this plan, and not by an earlier one. */
  isNew: boolean;
  /** The family that a new image looks like, whatever the request says. */
  apparentFamily?: ImageFamily;
  /** Unset for a pinned image, which is not looked up again. */
  described?: Image;
}

const LAST_AL2_MINOR = 32;

export const imagePath = ({ image }: Spec): string =>
  `image.${(['id', 'ssmParameter', 'name', 'release'] as const).find((field) => image[field]) ?? 'family'}`;

function describe(source: ImageSource): string {
  if ('id' in source) return `the image ${source.id}`;
  if ('parameter' in source) return `the image in the SSM parameter ${source.parameter}`;
  return `an ${source.architecture} image named ${source.name} and owned by ${source.owner}`;
}

function whyNotFound(spec: Spec, { source }: ImageQuery, denied: boolean): Problem {
  if (denied) {
    const message = `The pipeline may not read ${describe(source)}. Allow ssm:GetParameter and ec2:DescribeImages.`;
    return problem('ImageNotReadable', imagePath(spec), message);
  }
  const advice = namesOwnImage(spec.image)
    ? 'Images belong to one region: check that it is there and shared with this account.'
    : 'Check that this edition and release are published for the Kubernetes version and the instance types.';
  return problem(
    'ImageNotFound',
    imagePath(spec),
    `Cannot find ${describe(source)} in ${spec.cluster.region}. ${advice} An account's Allowed AMIs setting can hide an image too.`,
  );
}

export const apparentFamilyOf = ({ Platform, Name }: Image): ImageFamily | undefined =>
  Platform?.toLowerCase() === 'windows' ? 'windows' : familyByName(Name);

export function pinOf(
  query: Pick<ImageQuery, 'chosenFor' | 'variant' | 'followed'>,
  image: Image,
  chosen: Pick<ImagePin, 'family' | 'release' | 'kubernetesVersion'>,
): ImagePin {
  const sizes = (image.BlockDeviceMappings ?? []).flatMap(({ DeviceName = '', Ebs }) =>
    Ebs?.VolumeSize ? [[DeviceName, Ebs.VolumeSize] as const] : [],
  );
  return compact<ImagePin>({
    ...chosen,
    chosenFor: query.chosenFor,
    id: image.ImageId ?? '',
    architecture: image.Architecture ?? query.variant.architecture,
    rootDevice: image.RootDeviceName ?? '/dev/xvda',
    snapshotSizes: Object.fromEntries(sizes),
    ena: image.EnaSupport !== false,
    createdAt: Date.parse(image.CreationDate ?? '') || undefined,
    source: query.followed,
  });
}

/** Windows and Ubuntu publish no release parameter, but the image's name ends in it. */
const releaseByName = (family: ImageFamily, name = ''): string | undefined =>
  (family === 'windows' ? /EKS_Optimized-(.+)$/ : /-(\d{8}(?:\.\d+)?)$/).exec(name)?.[1];

export function resolveImage(spec: Spec, query: ImageQuery, facts: Facts, clusterVersion: string): NodeImage | Problem {
  const amiType = spec.type === 'managed' ? query.amiType : undefined;
  if (query.pin) {
    const pin = compact({ ...query.pin, source: query.followed });
    return { pin, family: pin.family as ImageFamily, amiType, isNew: false };
  }

  const version = query.kubernetesVersion ?? clusterVersion;
  if (spec.image.family === 'al2' && !namesOwnImage(spec.image) && minorOf(version) > LAST_AL2_MINOR) {
    const message = `Amazon Linux 2 ended with Kubernetes 1.${LAST_AL2_MINOR}, and these nodes need ${version}. Use al2023 or bottlerocket.`;
    return problem('ImageFamilyRetired', 'image.family', message);
  }

  const answer = facts.images[query.key] ?? 'missing';
  if (typeof answer === 'string') return whyNotFound(spec, query, answer === 'unchecked');
  const { image } = answer;
  if (image.State && image.State !== 'available') {
    return problem(
      'ImageNotAvailable',
      imagePath(spec),
      `The image ${image.ImageId} is ${image.State}, not available.`,
    );
  }
  const apparentFamily = apparentFamilyOf(image);
  const family = spec.image.family ?? (namesOwnImage(spec.image) ? apparentFamily : 'al2023');
  if (!family) {
    const message = `The name of ${image.ImageId} (${image.Name}) does not tell how it joins a cluster. Set image.family.`;
    return problem('ImageFamilyUnknown', 'image.family', message);
  }

  const release =
    answer.release ?? query.release ?? (namesOwnImage(spec.image) ? undefined : releaseByName(family, image.Name));
  const kubernetesVersion = query.kubernetesVersion ?? versionByName(image.Name) ?? clusterVersion;
  return {
    pin: pinOf(query, image, { family, release, kubernetesVersion }),
    family,
    amiType,
    isNew: true,
    apparentFamily,
    described: image,
  };
}
