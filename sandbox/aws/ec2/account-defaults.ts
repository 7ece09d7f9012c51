import {
  GetEbsDefaultKmsKeyIdCommand,
  GetEbsEncryptionByDefaultCommand,
  GetInstanceMetadataDefaultsCommand,
  type InstanceMetadataDefaultsResponse,
  InstanceMetadataDefaultsResponse$,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { type Context, extension } from '../context.ts';
import { operation, type Service, type WorldKind } from '../service.ts';
import { readFact, setting } from '../world/facts.ts';

/** What the account has set for a region. A launch gets these where its template is silent. */
interface AccountDefaults {
  KmsKeyId: string;
  EbsEncryptionByDefault: boolean;
  AccountLevel: InstanceMetadataDefaultsResponse;
}

export const defaultsOf = ({ region }: Context): AccountDefaults =>
  extension(region, 'ec2Defaults', () => ({
    KmsKeyId: 'alias/aws/ebs',
    EbsEncryptionByDefault: false,
    AccountLevel: {},
  }));

const statedMetadataDefaults: WorldKind = (value, path) => {
  const AccountLevel = readFact<InstanceMetadataDefaultsResponse>(InstanceMetadataDefaultsResponse$, [], value, path);
  return (context) => Object.assign(defaultsOf(context), { AccountLevel });
};

export const accountDefaults: Service = {
  name: 'ec2',
  protocol: 'ec2Query',
  operations: [
    operation(GetEbsDefaultKmsKeyIdCommand, (_input, context) => ({ KmsKeyId: defaultsOf(context).KmsKeyId })),
    operation(GetEbsEncryptionByDefaultCommand, (_input, context) => ({
      EbsEncryptionByDefault: defaultsOf(context).EbsEncryptionByDefault,
    })),
    operation(GetInstanceMetadataDefaultsCommand, (_input, context) => ({
      AccountLevel: defaultsOf(context).AccountLevel,
    })),
  ],
  // The keys are those that the AWS CLI prints for the three calls.
  world: {
    KmsKeyId: setting(z.string().min(1), (context, KmsKeyId) => Object.assign(defaultsOf(context), { KmsKeyId })),
    EbsEncryptionByDefault: setting(z.boolean(), (context, EbsEncryptionByDefault) =>
      Object.assign(defaultsOf(context), { EbsEncryptionByDefault }),
    ),
    AccountLevel: statedMetadataDefaults,
  },
};
