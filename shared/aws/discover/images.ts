import { type DescribeImagesRequest, EC2Client, type Image, paginateDescribeImages } from '@aws-sdk/client-ec2';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import type { Facts, ImageFacts, MachineFacts } from '../../plan/facts.ts';
import { imageQuery } from '../../plan/image/query.ts';
import type { ImageSource } from '../../plan/image/stock.ts';
import { describedTypes, typeChoices } from '../../plan/machines/type-choices.ts';
import type { ImagePin, Pins, PlanContext } from '../../plan/types.ts';
import type { Problem } from '../../spec/problem.ts';
import { warning } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Aws } from '../clients.ts';
import { collect } from '../pages.ts';
import { LIFETIMES, lookUp } from './lookup.ts';

const AMI_ID = /^ami-\w+$/;
const DAY_MS = 86_400_000;
const WARN_AHEAD_MS = 30 * DAY_MS;
/** AWS makes each of its Windows images private after four months. */
const WINDOWS_LIFE_MS = 120 * DAY_MS;

const parameterValue = async (aws: Aws, Name: string): Promise<string | undefined> =>
  (await aws.client(SSMClient).send(new GetParameterCommand({ Name }))).Parameter?.Value;

async function newestImage(aws: Aws, request: DescribeImagesRequest): Promise<Image | undefined> {
  const images = await collect(
    paginateDescribeImages({ client: aws.client(EC2Client) }, request),
    (page) => page.Images,
  );
  const age = ({ CreationDate, ImageId }: Image): string => `${CreationDate} ${ImageId}`;
  return images.sort((a, b) => (age(a) < age(b) ? 1 : -1))[0];
}

async function readImage(aws: Aws, source: ImageSource): Promise<{ image?: Image; release?: string }> {
  if ('id' in source) return { image: await newestImage(aws, { ImageIds: [source.id] }) };
  if ('name' in source) {
    const Filters = [
      { Name: 'name', Values: [source.name] },
      { Name: 'architecture', Values: [source.architecture] },
      { Name: 'state', Values: ['available'] },
    ];
    return { image: await newestImage(aws, { Owners: [source.owner], Filters }) };
  }
  const [id = '', release] = await Promise.all([
    parameterValue(aws, source.parameter),
    source.releaseParameter ? parameterValue(aws, source.releaseParameter) : undefined,
  ]);
  // Any other value is never passed on: EC2's error would repeat it, and it may be somebody's secret.
  return AMI_ID.test(id) ? { ...(await readImage(aws, { id })), release } : {};
}

export const lookUpImage = (aws: Aws, key: string, source: ImageSource): Promise<ImageFacts> =>
  lookUp(aws, `image ${key}`, LIFETIMES.changing, async () => {
    const { image, release } = await readImage(aws, source);
    return image && { image, release };
  });

/** The image for the group's types and for each fallback type, unless it is pinned. */
export async function discoverImages(
  aws: Aws,
  spec: Spec,
  { machines, version, context }: { machines: MachineFacts; version: string; context: PlanContext },
): Promise<Facts['images']> {
  const queries = typeChoices(spec, machines, context.pins, [])
    .map((names) => describedTypes(names, machines))
    .filter((types) => types.length > 0)
    .map((types) => imageQuery(spec, types, version, context))
    .filter(({ pin }) => !pin);
  const answers = queries.map(async ({ key, source }) => [key, await lookUpImage(aws, key, source)]);
  return Object.fromEntries(await Promise.all(answers));
}

const lookUpPinned = (aws: Aws, { id }: ImagePin): Promise<ImageFacts> => lookUpImage(aws, `pinned ${id}`, { id });

/** An earlier release did not note an image's date. */
export async function datedPin(aws: Aws, pin: ImagePin): Promise<ImagePin> {
  const answer = pin.createdAt === undefined && (await lookUpPinned(aws, pin));
  const createdAt = typeof answer === 'object' && Date.parse(answer.image.CreationDate ?? '');
  return createdAt ? { ...pin, createdAt } : pin;
}

/** A deprecated image still launches, but that date is all the notice that an owner can give of its removal. */
function withdrawalWarnings(
  { ImageId, DeprecationTime, CreationDate, ImageOwnerAlias }: Image,
  { family }: ImagePin,
): Problem[] {
  const isAwsWindows = family === 'windows' && ImageOwnerAlias === 'amazon';
  const at = isAwsWindows ? Date.parse(CreationDate ?? '') + WINDOWS_LIFE_MS : Date.parse(DeprecationTime ?? '');
  if (!(at < Date.now() + WARN_AHEAD_MS)) return [];
  const day = new Date(at).toISOString().slice(0, 10);
  const what = isAwsWindows
    ? `AWS withdraws the pinned image ${ImageId} about ${day}`
    : `The pinned image ${ImageId} is deprecated from ${day}, and may be withdrawn`;
  return [
    warning(
      'PinnedImageExpiring',
      'image',
      `${what}. No new node can launch after that. Upgrade the group, or name another image.`,
    ),
  ];
}

/** AWS withdraws its Windows images, and owners deregister theirs. Nothing launches from one after that. */
export async function pinnedImageWarnings(aws: Aws, { image }: Pins): Promise<Problem[]> {
  if (!image) return [];
  const answer = await lookUpPinned(aws, image);
  if (answer === 'unchecked') return [];
  if (answer !== 'missing' && answer.image.State === 'available') return withdrawalWarnings(answer.image, image);
  const message = `The pinned image ${image.id} is gone, so no new node can launch. Upgrade the group, or name another image.`;
  return [warning('PinnedImageGone', 'image', message)];
}
