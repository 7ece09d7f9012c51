import { DescribeImagesCommand, DescribeSnapshotsCommand, Image$, Snapshot$ } from '@aws-sdk/client-ec2';
import { mayAssume, noteAssumption } from '../assume.ts';
import type { Context } from '../context.ts';
import { familyInName, inventImage } from '../images/custom.ts';
import { publishImages } from '../images/releases.ts';
import { imageOf } from '../images/stock.ts';
import { page } from '../paging.ts';
import { operation, type Service } from '../service.ts';
import type { Image, Snapshot } from '../state/compute.ts';
import { facts } from '../world/facts.ts';
import { fixedId } from './assumed-network.ts';
import { exactValues, type Filters } from './filters.ts';
import { describe, type Kind, matching, put } from './kind.ts';

export const IMAGES: Kind<Image> = {
  key: 'Images',
  noun: 'image',
  prefix: 'ami',
  idFilter: 'image-id',
  missingCode: 'InvalidAMIID.NotFound',
  tableOf: (region) => region.images,
  idOf: (image) => image.ImageId,
  tagsOf: (image) => image.Tags,
  fixed: {
    'image-id': (image) => image.ImageId,
    name: (image) => image.Name,
    architecture: (image) => image.Architecture,
    state: (image) => image.State,
    'owner-id': (image) => image.OwnerId,
    'root-device-type': (image) => image.RootDeviceType,
    'virtualization-type': (image) => image.VirtualizationType,
  },
  invent: (context, { id = '' }) => inventImage(context, id, id),
};

export const SNAPSHOTS: Kind<Snapshot> = {
  key: 'Snapshots',
  noun: 'snapshot',
  prefix: 'snap',
  idFilter: 'snapshot-id',
  missingCode: 'InvalidSnapshot.NotFound',
  tableOf: (region) => region.snapshots,
  idOf: (snapshot) => snapshot.SnapshotId,
  tagsOf: (snapshot) => snapshot.Tags,
  fixed: { 'snapshot-id': (snapshot) => snapshot.SnapshotId, status: (snapshot) => snapshot.State },
  invent: ({ account }, { id = '' }) => ({ SnapshotId: id, VolumeSize: 1, State: 'completed', OwnerId: account.id }),
};

function assumeImageNamed(context: Context, filters: Filters, owner: string | undefined): void {
  const pattern = filters?.find(({ Name }) => Name === 'name')?.Values?.[0];
  if (!pattern || !mayAssume(context, 'Images', pattern)) return;
  const [architecture] = exactValues(filters, 'architecture') as Image['Architecture'][];
  const id = fixedId(context, 'ami', `${owner} ${pattern} ${architecture}`);
  if (context.region.images[id]) return;
  const image = inventImage(context, id, pattern, pattern.replace(/[*?]/g, '0'));
  const ownership = /^\d{12}$/.test(owner ?? '') ? { OwnerId: owner } : { ImageOwnerAlias: owner };
  put(context, IMAGES, { ...image, ...ownership, Architecture: architecture ?? image.Architecture });
  noteAssumption(context, 'Images', pattern, `An image named ${pattern} exists.`);
}

const describeImages = operation(DescribeImagesCommand, (input, context) => {
  const owners = input.Owners?.map((owner) => (owner === 'self' ? context.account.id : owner));
  const search = () =>
    matching(context, IMAGES, input.Filters, input.ImageIds).filter(
      ({ OwnerId, ImageOwnerAlias }) => owners?.some((owner) => owner === OwnerId || owner === ImageOwnerAlias) ?? true,
    );
  if (input.ImageIds) return { Images: search() };
  if (search().length === 0) assumeImageNamed(context, input.Filters, owners?.[0]);
  const { items, next } = page(context, search(), { token: input.NextToken, limit: input.MaxResults });
  return { Images: items, NextToken: next };
});

const describeSnapshots = operation(DescribeSnapshotsCommand, (input, context) => {
  const { items, next } = describe(context, SNAPSHOTS, input, input.SnapshotIds);
  return { Snapshots: items, NextToken: next };
});

const statedImages = facts<Partial<Image>>(Image$, ['ImageId'], (context, fact) => {
  const family = familyInName(fact.Name) ?? (fact.Platform ? 'windows' : undefined);
  const image = imageOf(fact.ImageId ?? '', family ?? 'al2023', fact.Architecture ?? 'x86_64');
  const [root] = image.BlockDeviceMappings ?? [];
  if (root && fact.RootDeviceName) root.DeviceName = fact.RootDeviceName;
  const accelerator = /nvidia|neuron/.exec(fact.Name ?? '')?.[0] as Image['accelerator'];
  put(context, IMAGES, { ...image, OwnerId: context.account.id, ...fact, family, accelerator });
});

const statedSnapshots = facts<Snapshot>(Snapshot$, ['SnapshotId', 'VolumeSize'], (context, fact) => {
  put(context, SNAPSHOTS, { State: 'completed', OwnerId: context.account.id, ...fact });
});

export const images: Service = {
  name: 'ec2',
  protocol: 'ec2Query',
  operations: [describeImages, describeSnapshots],
  world: { Images: statedImages, Snapshots: statedSnapshots, publishImages },
};
