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

/** EC2 names its own failures, which are worth another try. Moto answers a call that it lacks with a bare 500 page. */
function uncheckedIfUnimplemented(error: Error & { $metadata?: { httpStatusCode?: number } }): 'unchecked' {
  const status = error.$metadata?.httpStatusCode;
  const isNamed = /^(InvalidAction|UnknownOperation|UnsupportedOperation|NotImplemented)/.test(error.name);
  const isBarePage = status === 500 && /^(Unknown|Error$|SyntaxError$)/.test(error.name);
  if (isNamed || isBarePage || status === 501) return 'unchecked';
  throw error;
}

export async function discoverAccountDefaults(
  aws: Aws,
  { volumes, metadata }: Spec,
  base: ResponseLaunchTemplateData,
): Promise<AccountDefaults> {
  const ec2 = aws.client(EC2Client);
  const read = <T>(key: string, call: () => Promise<T | undefined>) =>
    lookUp<T | 'unchecked'>(aws, key, LIFETIMES.changing, () => call().catch(uncheckedIfUnimplemented));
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
