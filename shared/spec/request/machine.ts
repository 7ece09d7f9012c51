import * as z from 'zod';
import { awsId, kubernetesVersion, parameterName, printableName } from './names.ts';
import { count, formatted, gibibytes, reporting, scalarText, seconds } from './values.ts';

const typePatterns = z.array(
  formatted('InvalidInstanceType', /^[a-z0-9.*-]{1,62}$/, 'an instance type, or a pattern such as m6i.* or c7*'),
);

export const instanceRequirements = z.strictObject({
  vcpus: z.int().min(1).optional().describe('vCPUs per instance.'),
  memory: gibibytes.optional().describe('Memory per instance, in GiB or as a quantity.'),
  gpus: count.optional().describe('GPUs per instance.'),
  neuronDevices: count.optional().describe('Inferentia or Trainium devices per instance.'),
  architecture: z.enum(['x86_64', 'arm64']).optional().describe('The processor architecture.'),
  allow: typePatterns.min(1).optional().describe('Only types that match one of these. `*` stands for any text.'),
  deny: typePatterns.optional().describe('No type that matches one of these.'),
});

export const cpuOptions = z.strictObject({
  cores: z.int().min(1).optional().describe("Active cores. Default: all of the type's."),
  threadsPerCore: z.int().min(1).max(2).optional().describe("1 turns multithreading off. Default: the type's."),
  amdSevSnp: z.boolean().optional().describe('AMD SEV-SNP memory encryption.'),
});

const family = z.enum(['al2023', 'al2', 'bottlerocket', 'ubuntu', 'windows', 'kubeadm']);
export type ImageFamily = z.output<typeof family>;

const word = (expected: string) => scalarText(formatted('InvalidVersion', /^\w[\w.-]{0,63}$/, expected));

const owner = scalarText(
  formatted(
    'InvalidAccount',
    /^(\d{12}|self|amazon|aws-marketplace)$/,
    'a quoted account id of 12 digits, self, amazon or aws-marketplace',
  ),
);

export const image = z.strictObject({
  family: family
    .optional()
    .describe('How the node boots. Default: `al2023`, or for a custom image the family that its name shows.'),
  edition: word('an edition, such as 24.04, 2022-core or fips')
    .optional()
    .describe('Ubuntu: `24.04`, `24.04-pro`. Windows: `2022-core`, `2019-full`. Bottlerocket: `fips`.'),
  release: word('a release, such as 1.34.1-20251103')
    .optional()
    .describe('A release of the stock image. Default: the latest.'),
  kubernetesVersion: kubernetesVersion
    .optional()
    .describe("The Kubernetes version of the image. Default: the cluster's."),
  id: awsId('ami', 'an image').optional().describe('A custom image, by id.'),
  ssmParameter: parameterName.optional().describe('A custom image, by the SSM parameter that holds its id.'),
  name: printableName.optional().describe('A custom image, by name. With `*` and `?`, the newest match.'),
  owner: owner.optional().describe('The owner of the image that `name` looks for.'),
  autoUpgrade: z
    .union([
      z.boolean(),
      z.strictObject({ after: seconds.optional().describe('How old an image must be. Default: `3d`.') }),
    ])
    .optional()
    .describe('Rolls to newer images of the same Kubernetes version by itself, within `update.window`.'),
});

const kmsKey = formatted(
  'InvalidId',
  /^(arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:)?[\w/-]{1,256}$/,
  'the id, alias or ARN of a KMS key',
);

const volume = {
  size: gibibytes
    .refine(Number.isInteger, reporting('InvalidSize', 'is not a whole number of GiB, which EBS needs. Round it up.'))
    .optional()
    .describe('GiB, or a quantity such as `500Gi`.'),
  type: z
    .enum(['gp3', 'gp2', 'io1', 'io2', 'st1', 'sc1'])
    .optional()
    .describe('The EBS type. Default: `gp3`, or `gp2` in a Local Zone.'),
  iops: z.int().min(1).optional().describe('Provisioned IOPS, for `gp3`, `io1` and `io2`.'),
  throughput: z.int().min(1).optional().describe('MiB/s, for `gp3`.'),
  encrypted: z.boolean().optional().describe('Encryption at rest. Default: `true`.'),
  kmsKey: kmsKey.optional().describe("The key's id, alias or ARN. Default: the account's EBS key."),
  snapshot: awsId('snap', 'a snapshot').optional().describe('A snapshot to start from.'),
  device: formatted('InvalidDevice', /^(\/dev\/)?(sd|xvd|hd)[a-z]{1,2}\d{0,2}$/, 'a device name, such as /dev/xvdf')
    .optional()
    .describe("The device name. Default: the image's for the root, and a stable one for a data volume."),
};

const rootVolume = z.strictObject(volume);
export type Volume = z.output<typeof rootVolume>;

const volumeName = formatted('InvalidName', /^\w[\w.-]{0,62}$/, 'a name of up to 63 letters, digits, "-", "_" and "."');

export const volumes = z.strictObject({
  root: rootVolume.optional().describe('The root volume. On Bottlerocket, the data volume that holds containers.'),
  data: z
    .array(z.strictObject({ name: volumeName.describe('Keeps the device name stable.'), ...volume }))
    .optional()
    .describe('Further EBS volumes.'),
  instanceStore: z
    .enum(['raid0', 'raid10', 'mount'])
    .optional()
    .describe('Puts containers and pods on a RAID of the local NVMe disks, or mounts each disk.'),
});

export const metadata = z.strictObject({
  endpoint: z
    .enum(['enabled', 'disabled'])
    .optional()
    .describe('The metadata service, without which no node can boot.'),
  tokens: z.enum(['required', 'optional']).optional().describe('`required`, the default, allows IMDSv2 only.'),
  hopLimit: z.int().min(1).max(64).optional().describe('Default: 1, which keeps pods from the node role.'),
});

export const launchTemplate = z.strictObject({
  id: awsId('lt', 'a launch template').optional().describe('The template, by id.'),
  name: formatted('InvalidName', /^[\w()./-]{3,128}$/, 'a template name of 3 to 128 letters, digits and ( ) . - / _')
    .optional()
    .describe('The template, by name.'),
  version: z.int().min(1).optional().describe('Default: the default version at the first apply.'),
});
