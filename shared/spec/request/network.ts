import * as z from 'zod';
import { awsId, printableName } from './names.ts';
import { formatted, reporting, textMap } from './values.ts';

const efaLayout = z
  .enum(['fewest-addresses', 'most-bandwidth', 'plain'])
  .describe(
    '`efa-only` wherever possible (what `true` means); that and an IP interface per card; or `efa` on every card.',
  );

export const efa = z.union([z.boolean(), z.strictObject({ layout: efaLayout })]).default(false);

const securityGroups = z.array(awsId('sg', 'a security group'));

const idleSeconds = (least: number, most: number, what: string) =>
  z.int().min(least).max(most).optional().describe(`Seconds for ${what}.`);

const connectionTracking = z.strictObject({
  tcpEstablishedTimeout: idleSeconds(60, 432_000, 'an established TCP connection'),
  udpStreamTimeout: idleSeconds(60, 180, 'a UDP flow with several exchanges'),
  udpTimeout: idleSeconds(30, 60, 'any other UDP flow'),
});

export const network = z.strictObject({
  subnets: z.array(awsId('subnet', 'a subnet')).min(1).optional().describe("Subnet ids. Default: the cluster's."),
  subnetTags: textMap.optional().describe("Selects the VPC's subnets that carry all of these tags."),
  visibility: z.enum(['private', 'public']).optional().describe('Which kind of subnet to pick. Default: `private`.'),
  publicIp: z.boolean().optional().describe("Gives nodes a public IPv4 address. Default: the subnet's setting."),
  securityGroups: securityGroups.optional().describe("Security groups beside the cluster's."),
  clusterSecurityGroup: z
    .boolean()
    .optional()
    .describe("With `false`, nodes do not get the cluster's security group. Default: `true`."),
  enaExpress: z
    .union([z.boolean(), z.strictObject({ udp: z.boolean().describe('Carries UDP as well as TCP.') })])
    .optional()
    .describe('ENA Express, where the type and the image support it.'),
  connectionTracking: connectionTracking
    .optional()
    .describe("How long idle connections stay tracked. Default: the type's."),
  deleteInterfaces: z.boolean().optional().describe('Deletes interfaces with their instance. Default: `true`.'),
});

const cidrFormat = z.union([z.cidrv4(), z.cidrv6()]);

const cidr = z
  .string()
  .refine(
    (text) => cidrFormat.safeParse(text).success,
    reporting('InvalidCidr', 'is not a CIDR range, such as 10.0.0.0/16, 192.0.2.7/32 or 2001:db8::/32.'),
  );

const publicKey = formatted(
  'InvalidPublicKey',
  /^ssh-(rsa|ed25519) [A-Za-z0-9+/]+={0,2}( .*)?[\r\n]*$/,
  'the text of an RSA or Ed25519 public key, which starts with ssh-rsa or ssh-ed25519',
);

export const ssh = z.strictObject({
  keyName: printableName.optional().describe('An existing EC2 key pair.'),
  publicKey: publicKey.optional().describe('An OpenSSH public key, which is imported as a key pair.'),
  sourceSecurityGroups: securityGroups.optional().describe('Security groups that may connect.'),
  sourceCidrs: z.array(cidr).optional().describe("IPv4 and IPv6 ranges that may connect. Default: the VPC's."),
});

export const placement = z.strictObject({
  group: printableName.optional().describe('An existing placement group.'),
  strategy: z
    .enum(['cluster', 'spread', 'partition', 'none'])
    .optional()
    .describe('Creates a placement group. Default: `cluster` with EFA, otherwise `none`.'),
  partitions: z.int().min(1).max(7).optional().describe('With `partition`: how many.'),
  tenancy: z.enum(['default', 'dedicated', 'host']).optional().describe('Shared or dedicated hardware.'),
});
