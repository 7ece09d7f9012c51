import {
  EC2Client,
  GetEbsDefaultKmsKeyIdCommand,
  GetEbsEncryptionByDefaultCommand,
  GetInstanceMetadataDefaultsCommand,
  type ResponseLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import type { AccountDefaults } from '../../plan/facts.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Aws } from '../clients.ts';
import { LIFETIMES, lookUp } from './lookup.ts';

export async function discoverAccountDefaults(
  aws: Aws,
  { volumes, metadata }: Spec,
  base: ResponseLaunchTemplateData,
): Promise<AccountDefaults> {
  const ec2 = aws.client(EC2Client);
  const read = <T>(key: string, call: () => Promise<T | undefined>) => lookUp(aws, key, LIFETIMES.changing, call);
  const mayBePlain =
    [volumes.root, ...(volumes.data ?? [])].some((volume) => volume?.encrypted === false) ||
    base.BlockDeviceMappings?.some(({ Ebs }) => Ebs && !Ebs.Encrypted);
  const allowsImdsV1 = (metadata.tokens ?? base.MetadataOptions?.HttpTokens) === 'optional';

  const [ebsKey, encryptsVolumes, metadataOptions] = await Promise.all([
    read('default ebs key', async () => (await ec2.send(new GetEbsDefaultKmsKeyIdCommand({}))).KmsKeyId),
    mayBePlain
      ? read(
          'ebs encryption',
          async () => (await ec2.send(new GetEbsEncryptionByDefaultCommand({}))).EbsEncryptionByDefault,
        )
      : undefined,
    allowsImdsV1
      ? read('metadata defaults', async () => (await ec2.send(new GetInstanceMetadataDefaultsCommand({}))).AccountLevel)
      : undefined,
  ]);
  return { ebsKey, encryptsVolumes, metadata: metadataOptions };
}
