import type { EbsBlockDevice } from '@aws-sdk/client-ec2';
import type { ImagedDraft } from '../draft.ts';
import { found } from '../facts.ts';
import { blockDeviceData, volumesOf } from './volumes.ts';

/** A key that Auto Scaling must be able to use, and how it comes to a volume. */
export interface KeyUse {
  origin: 'named' | 'account-default' | 'snapshot';
  /** Unset where it could not be read. */
  key?: string;
  path: string;
  /** Whether the volume would be plain but for the account's encryption by default. */
  isForced?: boolean;
}

/** It serves every principal of the account, and does not exist until its first use. */
export const isAwsEbsKey = (key: string): boolean => key === 'alias/aws/ebs';

const imageDisks = ({ image }: ImagedDraft) => image.described?.BlockDeviceMappings ?? [];

/** EBS's own order: the key that is named, else that of an own encrypted snapshot, else the account's default. */
function usesOf(draft: ImagedDraft, device: string, asked: EbsBlockDevice = {}): KeyUse[] {
  const { references, defaults } = draft.facts;
  const volume = volumesOf(draft).find((one) => one.device === device);
  const path = volume?.path ?? 'launchTemplate';
  const ofImage = imageDisks(draft).find(({ DeviceName }) => DeviceName === device)?.Ebs;
  const snapshot = found(references.snapshots[asked.SnapshotId ?? ofImage?.SnapshotId ?? '']);
  const startsEncrypted = asked.SnapshotId ? snapshot?.Encrypted : ofImage?.Encrypted;
  const source: KeyUse[] = startsEncrypted
    ? [{ origin: 'snapshot', key: snapshot?.KmsKeyId, path: asked.SnapshotId ? path : 'image' }]
    : [];

  if (asked.KmsKeyId) {
    const named = volume?.request.kmsKey ? `${path}.kmsKey` : 'launchTemplate';
    return [...source, { origin: 'named', key: asked.KmsKeyId, path: named }];
  }
  if (startsEncrypted && snapshot?.OwnerId === draft.spec.cluster.account) return source;
  const isAsked = Boolean(asked.Encrypted || startsEncrypted);
  if (!isAsked && defaults.encryptsVolumes !== true) return [];
  return [...source, { origin: 'account-default', key: found(defaults.ebsKey), path, isForced: !isAsked }];
}

export function keyUses(draft: ImagedDraft): KeyUse[] {
  const disks = new Map<string, EbsBlockDevice | undefined>();
  for (const { DeviceName = '', Ebs } of imageDisks(draft)) if (Ebs?.Encrypted) disks.set(DeviceName, undefined);
  for (const { DeviceName = '', Ebs } of blockDeviceData(draft)) if (Ebs) disks.set(DeviceName, Ebs);
  return [...disks].flatMap(([device, asked]) => usesOf(draft, device, asked));
}
