import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { Spec } from '../../spec/request/node-group.ts';
import { holdsFor } from '../adoption.ts';
import { digest } from '../digest.ts';
import type { ImagePin, Pins, PlanContext } from '../types.ts';
import { type ImageSource, STOCK_IMAGES, type StockImage } from './stock.ts';
import { namesOwnImage, type Variant, variantFor } from './variant.ts';

/** Which image a request means on these instance types. Discovery looks it up, and the planner reads the answer. */
export interface ImageQuery extends StockImage {
  key: string;
  variant: Variant;
  /** Unset for an image of the user's, whose name may tell. */
  kubernetesVersion?: string;
  chosenFor: string;
  /** The earlier answer, if it still holds. */
  pin?: ImagePin;
  /** Where newer images are looked for, if the request asks for them. */
  followed?: ImageSource;
  /** Of an image that is looked up by its id. */
  release?: string;
}

function ownSource({ id, ssmParameter, name = '', owner = 'self' }: Spec['image'], variant: Variant): ImageSource {
  if (id) return { id };
  return ssmParameter ? { parameter: ssmParameter } : { name, owner, architecture: variant.architecture };
}

/** EKS's releases begin with their Kubernetes version. Bottlerocket's own numbers only look as if they did. */
const versionInRelease = ({ family, release = '' }: Spec['image']): string | undefined =>
  family === 'bottlerocket' ? undefined : /^(1\.\d+)[.-]/.exec(release)?.[1];

const pinFor = ({ image }: Pins, chosenFor: string): ImagePin | undefined =>
  image && holdsFor(image.chosenFor, chosenFor) ? { ...image, chosenFor } : undefined;

function requestedImage(
  image: Spec['image'],
  types: InstanceTypeInfo[],
  clusterVersion: string,
  { pins, upgradeTo }: PlanContext,
): ImageQuery {
  const variant = variantFor(types);
  if (namesOwnImage(image)) {
    const source = ownSource(image, variant);
    const chosenFor = digest([source, image.family ?? null, image.kubernetesVersion ?? null]);
    const pin = pinFor(pins, chosenFor);
    return { source, key: digest(source), variant, kubernetesVersion: image.kubernetesVersion, chosenFor, pin };
  }

  const family = image.family ?? 'al2023';
  // The cluster's version is left out, so that upgrading the control plane rolls nothing.
  const chosenFor = digest([{ ...image, family }, STOCK_IMAGES[family]({ ...image, ...variant, version: '' })]);
  const pin = pinFor(pins, chosenFor);
  const version =
    pin?.kubernetesVersion ?? image.kubernetesVersion ?? versionInRelease(image) ?? upgradeTo ?? clusterVersion;
  const stock = STOCK_IMAGES[family]({ ...image, ...variant, version });
  return { ...stock, key: digest(stock.source), variant, kubernetesVersion: version, chosenFor, pin };
}

export function imageQuery(
  { image: { autoUpgrade, ...image } }: Spec,
  types: InstanceTypeInfo[],
  clusterVersion: string,
  context: PlanContext,
): ImageQuery {
  const query = requestedImage(image, types, clusterVersion, context);
  const followed = autoUpgrade ? query.source : undefined;
  const { nextImage } = context;
  if (!nextImage || !query.pin) return { ...query, followed };
  const { id, release } = nextImage;
  const { kubernetesVersion } = query.pin;
  return { ...query, followed, source: { id }, key: digest({ id }), release, kubernetesVersion, pin: undefined };
}
