import { type Cluster, DescribeAccessEntryCommand, EKSClient } from '@aws-sdk/client-eks';
import {
  GetInstanceProfileCommand,
  GetRoleCommand,
  IAMClient,
  paginateListAttachedRolePolicies,
  type Role,
} from '@aws-sdk/client-iam';
import { found, type IdentityFacts, type Lookup } from '../../plan/facts.ts';
import { nameInArn } from '../../plan/identity/identity.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Aws } from '../clients.ts';
import { collect } from '../pages.ts';
import { LIFETIMES, lookUp } from './lookup.ts';

export const lookUpRole = (aws: Aws, nameOrArn: string): Promise<Lookup<Role>> =>
  lookUp(aws, `role ${nameOrArn}`, LIFETIMES.changing, async () => {
    return (await aws.client(IAMClient).send(new GetRoleCommand({ RoleName: nameInArn(nameOrArn) }))).Role;
  });

const lookUpProfile = (aws: Aws, nameOrArn: string) =>
  lookUp(aws, `instance profile ${nameOrArn}`, LIFETIMES.changing, async () => {
    const command = new GetInstanceProfileCommand({ InstanceProfileName: nameInArn(nameOrArn) });
    return (await aws.client(IAMClient).send(command)).InstanceProfile;
  });

export const policiesOf = (aws: Aws, RoleName: string) =>
  lookUp(aws, `policies ${RoleName}`, LIFETIMES.changing, async () => {
    const pages = paginateListAttachedRolePolicies({ client: aws.client(IAMClient) }, { RoleName });
    return (await collect(pages, (page) => page.AttachedPolicies)).map(({ PolicyArn = '' }) => PolicyArn);
  });

const accessEntryOf = (aws: Aws, clusterName: string, principalArn: string) =>
  lookUp(aws, `access entry ${clusterName} ${principalArn}`, LIFETIMES.changing, async () => {
    return (await aws.client(EKSClient).send(new DescribeAccessEntryCommand({ clusterName, principalArn })))
      .accessEntry;
  });

export async function discoverIdentity(aws: Aws, spec: Spec, cluster: Cluster | undefined): Promise<IdentityFacts> {
  const { iam } = spec;
  const profile = iam.instanceProfile ? await lookUpProfile(aws, iam.instanceProfile) : undefined;
  const role = iam.role ? await lookUpRole(aws, iam.role) : found(profile)?.Roles?.[0];
  const { RoleName, Arn } = found(role) ?? {};
  const hasEntries = cluster?.accessConfig?.authenticationMode?.startsWith('API');
  const [attachedPolicies, accessEntry] = await Promise.all([
    RoleName ? policiesOf(aws, RoleName) : undefined,
    Arn && hasEntries ? accessEntryOf(aws, spec.cluster.name, Arn) : undefined,
  ]);
  return { profile, role, attachedPolicies, accessEntry };
}
