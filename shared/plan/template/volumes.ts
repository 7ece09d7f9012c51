import type { LaunchTemplateBlockDeviceMappingRequest as Mapping } from '@aws-sdk/client-ec2';
import type { Spec } from '../../spec/request/node-group.ts';
import { compact, unlessEmpty } from '../compact.ts';
import type { ImagedDraft } from '../draft.ts';
import { found } from '../facts.ts';

type VolumeRequest = NonNullable<Spec['volumes']['root']>;

export interface Volume {
  path: string;
  device: string;
  request: VolumeRequest;
  /** The size of the snapshot that it starts from, where that is known. */
  smallest?: number;
  mapping: Mapping;
}

export const DEFAULT_ROOT_GIB = 80;
const BOTTLEROCKET_DATA_DEVICE = '/dev/xvdb';
/** The range that AWS recommends for EBS volumes, and then the rest of the alphabet. */
const DATA_LETTERS = [...'fghijklmnopqrstuvwxyz'];

/** `/dev/sdf`, `/dev/xvdf` and `xvdf` are one disk, and so are `/dev/sda1` and `/dev/xvda`. */
export const diskOf = (device: string): string => device.replace(/^(\/dev\/)?(sd|xvd)/, '').replace(/\d+$/, '');

const LARGEST_GP2_GIB = 16_384;

/** Local Zones, Wavelength Zones and Outposts all have gp2, and only some gp3. No API tells which. */
function defaultType({ site }: ImagedDraft, { iops, throughput }: VolumeRequest, size = 0): 'gp2' | 'gp3' {
  const needsGp3 = iops || throughput || size > LARGEST_GP2_GIB;
  return !needsGp3 && site.subnets.some(({ atEdge }) => atEdge) ? 'gp2' : 'gp3';
}

function volume(
  draft: ImagedDraft,
  path: string,
  device: string,
  request: VolumeRequest,
  defaultSize?: number,
): Volume {
  const { base, image, facts } = draft;
  const inherited = base.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === device)?.Ebs;
  const { snapshot } = request;
  const smallest = snapshot ? found(facts.references.snapshots[snapshot])?.VolumeSize : image.pin.snapshotSizes[device];
  // The disks that an adopted group came with are as their template and their image have them.
  const hasDefaults = !draft.spec.adopted || !(inherited || Object.hasOwn(image.pin.snapshotSizes, device));
  const size =
    request.size ??
    inherited?.VolumeSize ??
    (hasDefaults && defaultSize ? Math.max(defaultSize, smallest ?? 0) : undefined);
  // IOPS and throughput that suit the template's volume type may be illegal on another.
  const tuning = request.type && request.type !== inherited?.VolumeType ? undefined : inherited;
  const Encrypted =
    request.encrypted ?? (Boolean(request.kmsKey) || (inherited?.Encrypted ?? (hasDefaults || undefined)));
  const Ebs = compact({
    ...inherited,
    VolumeSize: size && Math.ceil(size),
    VolumeType:
      request.type ??
      inherited?.VolumeType ??
      (hasDefaults
        ? defaultType(draft, { iops: tuning?.Iops, throughput: tuning?.Throughput, ...request }, size ?? smallest)
        : undefined),
    Iops: request.iops ?? tuning?.Iops,
    Throughput: request.throughput ?? tuning?.Throughput,
    Encrypted,
    KmsKeyId: Encrypted === false ? undefined : (request.kmsKey ?? inherited?.KmsKeyId),
    SnapshotId: snapshot ?? inherited?.SnapshotId,
    DeleteOnTermination: inherited?.DeleteOnTermination ?? (hasDefaults || undefined),
  });
  return { path, device, request, smallest, mapping: { DeviceName: device, Ebs } };
}

/** The volume that holds images and pods' files. Bottlerocket keeps them apart from its small system volume. */
export function rootVolume(draft: ImagedDraft): Volume {
  const { root = {} } = draft.spec.volumes;
  const byImage = draft.image.family === 'bottlerocket' ? BOTTLEROCKET_DATA_DEVICE : draft.image.pin.rootDevice;
  return volume(draft, 'volumes.root', root.device ?? byImage, root, DEFAULT_ROOT_GIB);
}

function systemVolumes(draft: ImagedDraft, root: Volume): Volume[] {
  const { family, pin } = draft.image;
  if (family !== 'bottlerocket' || root.device === pin.rootDevice) return [root];
  const { encrypted, kmsKey } = root.request;
  return [volume(draft, root.path, pin.rootDevice, { encrypted, kmsKey }), root];
}

/** Devices go to data volumes in the order of their names, so reordering the file changes nothing. */
function dataVolumes(draft: ImagedDraft, system: Volume[]): Volume[] {
  const { spec, base, image } = draft;
  const listed = (spec.volumes.data ?? []).map((request, index) => ({ request, path: `volumes.data[${index}]` }));
  const taken = [
    ...system.map(({ device }) => device),
    ...listed.map(({ request }) => request.device),
    ...(base.BlockDeviceMappings ?? []).map(({ DeviceName }) => DeviceName),
    ...Object.keys(image.pin.snapshotSizes),
  ].map((device) => diskOf(device ?? ''));
  const free = DATA_LETTERS.filter((letter) => !taken.includes(letter));
  const prefix = image.family === 'windows' ? 'xvd' : '/dev/sd';
  const nextDevice = (): string => (free.length > 0 ? `${prefix}${free.shift()}` : '');

  return listed
    .sort((a, b) => (a.request.name < b.request.name ? -1 : 1))
    .map(({ request, path }) => volume(draft, path, request.device ?? nextDevice(), request));
}

/** A data volume for which no name is left has an empty device, which a rule refuses. */
export function volumesOf(draft: ImagedDraft): Volume[] {
  const system = systemVolumes(draft, rootVolume(draft));
  return [...system, ...dataVolumes(draft, system)];
}

export function blockDeviceData(draft: ImagedDraft): Mapping[] {
  const volumes = volumesOf(draft).filter(({ mapping }) => unlessEmpty(mapping.Ebs));
  const inherited = (draft.base.BlockDeviceMappings ?? []).filter(({ DeviceName }) =>
    volumes.every(({ device }) => device !== DeviceName),
  );
  return [...volumes.map(({ mapping }) => mapping), ...inherited];
}
