import { fail } from '../aws-error.ts';
import type { Context } from '../context.ts';
import { findKey, mayUseKey } from '../kms.ts';
import type { Image, Snapshot, TemplateData } from '../state/compute.ts';
import { own } from '../state/wire.ts';
import { defaultsOf } from './account-defaults.ts';
import { SNAPSHOTS } from './images.ts';
import { get } from './kind.ts';

type Ebs = NonNullable<NonNullable<TemplateData['BlockDeviceMappings']>[number]['Ebs']>;

export type Disk = Ebs & { DeviceName: string };

type Range = [min: number, max: number];

const LIMITS: Record<string, { size: Range; iops?: Range; iopsPerGib?: number; throughput?: Range }> = {
  gp3: { size: [1, 65_536], iops: [3000, 80_000], iopsPerGib: 500, throughput: [125, 2000] },
  gp2: { size: [1, 16_384] },
  io1: { size: [4, 16_384], iops: [100, 64_000], iopsPerGib: 50 },
  io2: { size: [4, 65_536], iops: [100, 256_000], iopsPerGib: 1000 },
  st1: { size: [125, 16_384] },
  sc1: { size: [125, 16_384] },
  standard: { size: [1, 1024] },
};

const isWithin = (value: number | undefined, range: Range | undefined) =>
  value === undefined || (range !== undefined && value >= range[0] && value <= range[1]);

function checkLimits({ DeviceName, VolumeType = 'gp2', VolumeSize = 0, Iops, Throughput }: Disk): void {
  const refuse = (what: string) =>
    fail(
      'InvalidBlockDeviceMapping',
      `The requested configuration is currently not supported. The ${what} of ${DeviceName} is not valid for ${VolumeType}.`,
    );
  const limits = own(LIMITS, VolumeType) ?? refuse('type');
  const baseline = VolumeType === 'gp3' ? 3000 : 0;
  if (!isWithin(VolumeSize, limits.size)) refuse('size');
  if (!isWithin(Iops, limits.iops) || (VolumeType.startsWith('io') && Iops === undefined)) refuse('IOPS');
  if (Iops && Iops > Math.max(baseline, VolumeSize * (limits.iopsPerGib ?? 0))) refuse('IOPS for the size');
  if (!isWithin(Throughput, limits.throughput) || (Throughput ?? 0) > (Iops ?? baseline) / 4) refuse('throughput');
}

/** Without a key of its own, a volume keeps that of an own snapshot, or else takes the account's default. */
function keysOf(context: Context, { KmsKeyId, Encrypted }: Disk, source: Snapshot | undefined): string[] {
  if (KmsKeyId && !Encrypted)
    fail('InvalidParameterDependency', 'The parameter KmsKeyId requires the parameter Encrypted to be set.');
  const defaults = defaultsOf(context);
  const sourceKey = source?.Encrypted ? source.KmsKeyId : undefined;
  const inherited = source?.OwnerId === context.account.id ? sourceKey : undefined;
  const isEncrypted = Encrypted || sourceKey || defaults.EbsEncryptionByDefault;
  return [sourceKey ?? [], isEncrypted ? (KmsKeyId ?? inherited ?? defaults.KmsKeyId) : []].flat();
}

function checkKeys(context: Context, references: string[], launcherArn: string): void {
  for (const key of references.map((reference) => findKey(context, reference))) {
    if (key?.KeyState !== 'Enabled' || !mayUseKey(key, launcherArn)) {
      fail('Client.InternalError', 'Client.InternalError: Client error on launch.');
    }
  }
}

/** The image's disks with the template's laid over them. A device that the image lacks is one more disk. */
export function disksOf(context: Context, image: Image, data: TemplateData, launcherArn: string): Disk[] {
  const disks = new Map<string, Disk>();
  for (const { DeviceName = '', Ebs } of image.BlockDeviceMappings ?? []) {
    if (Ebs) disks.set(DeviceName, { DeviceName, VolumeSize: Ebs.VolumeSize, VolumeType: Ebs.VolumeType });
  }
  for (const { DeviceName = '', Ebs } of data.BlockDeviceMappings ?? []) {
    if (!/^(\/dev\/)?(sd[a-z]\d*|xvd[a-z]{1,2})$/.test(DeviceName)) {
      fail('InvalidBlockDeviceMapping', `Invalid device name ${DeviceName}.`);
    }
    if (!Ebs) continue;
    const least = Ebs.SnapshotId
      ? get(context, SNAPSHOTS, Ebs.SnapshotId).VolumeSize
      : disks.get(DeviceName)?.VolumeSize;
    const disk = { VolumeSize: least, VolumeType: disks.get(DeviceName)?.VolumeType, ...Ebs, DeviceName };
    if ((disk.VolumeSize ?? 0) < (least ?? 0)) {
      fail(
        'InvalidBlockDeviceMapping',
        `Volume of size ${disk.VolumeSize}GB is smaller than its snapshot, expect size >= ${least}GB.`,
      );
    }
    checkLimits(disk);
    const ofImage = image.BlockDeviceMappings?.find((mapping) => mapping.DeviceName === DeviceName)?.Ebs;
    const source = own(context.region.snapshots, Ebs.SnapshotId ?? ofImage?.SnapshotId);
    checkKeys(context, keysOf(context, disk, source), launcherArn);
    disks.set(DeviceName, disk);
  }
  return [...disks.values()];
}
