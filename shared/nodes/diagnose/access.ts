import { DescribeAccessEntryCommand, EKSClient } from '@aws-sdk/client-eks';
import { IAMClient, paginateListAttachedRolePolicies } from '@aws-sdk/client-iam';
import { unlessMissing } from '../../aws/errors.ts';
import { collect } from '../../aws/pages.ts';
import { hasRoleMapping } from '../../kube/aws-auth.ts';
import { openCluster } from '../../kube/cluster.ts';
import type { AccessPlan } from '../../plan/types.ts';
import { type Case, type Check, unlessRefused } from './finding.ts';

/** The access that we made for a self-managed group, or that EKS made for a managed one. */
function accessOf({ plan, instance, eksCluster }: Case): AccessPlan | undefined {
  const [unit] = plan.units;
  if (plan.access || unit?.type !== 'managed' || !unit.input.nodeRole) return plan.access;
  return {
    via: eksCluster?.accessConfig?.authenticationMode === 'CONFIG_MAP' ? 'aws-auth' : 'access-entry',
    roleArn: unit.input.nodeRole,
    type: instance.Platform?.toLowerCase() === 'windows' ? 'EC2_WINDOWS' : 'EC2_LINUX',
  };
}

async function accessFault(
  { aws, plan, eksCluster }: Case,
  access: AccessPlan,
): Promise<{ fault: string; certain: boolean } | undefined> {
  const isMapped = () => hasRoleMapping(openCluster(aws, plan.cluster), access);
  if (access.via === 'aws-auth') {
    return (await isMapped()) ? undefined : { fault: "is not mapped in the cluster's aws-auth", certain: true };
  }

  const command = new DescribeAccessEntryCommand({ clusterName: plan.cluster.name, principalArn: access.roleArn });
  const type = (await unlessMissing(aws.client(EKSClient).send(command)))?.accessEntry?.type;
  if (type === access.type) return undefined;
  if (type) return { fault: `has an access entry of type ${type}, where ${access.type} is needed`, certain: true };

  // aws-auth may admit the role too, and reading it is an optional right.
  const mapped = eksCluster?.accessConfig?.authenticationMode === 'API' ? false : await unlessRefused(isMapped());
  if (mapped) return undefined;
  return { fault: 'has no access entry in the cluster', certain: mapped === false || plan.access !== undefined };
}

export const checkAccess: Check = async (subject) => {
  const access = accessOf(subject);
  const found = access && (await accessFault(subject, access));
  if (!found) return undefined;
  return {
    class: 'Denied',
    code: 'NodeRoleNotAdmitted',
    message: `its role ${access.roleArn} ${found.fault}, so the cluster turns its kubelet away.`,
    nextAction: subject.plan.access
      ? 'Remove any entry of the wrong type, and apply again to make the right one.'
      : `Admit the role as ${access.type} again, as EKS did when it made the group.`,
    certain: found.certain,
  };
};

const NEEDED_POLICIES = [
  { name: 'AmazonEKSWorkerNodePolicy', metBy: /^AmazonEKSWorkerNode/ },
  { name: 'AmazonEC2ContainerRegistryPullOnly', metBy: /^AmazonEC2ContainerRegistry/ },
];

/** Never certain, because a policy of the user's own may allow the same. */
export const checkRolePolicies: Check = async (subject) => {
  const roleName = accessOf(subject)?.roleArn.split('/').at(-1);
  if (!roleName) return undefined;
  const pages = paginateListAttachedRolePolicies({ client: subject.aws.client(IAMClient) }, { RoleName: roleName });
  const attached = await collect(pages, ({ AttachedPolicies }) => AttachedPolicies);
  const missing = NEEDED_POLICIES.filter(
    ({ metBy }) => !attached.some(({ PolicyName = '' }) => metBy.test(PolicyName)),
  );
  if (missing.length === 0) return undefined;
  return {
    class: 'Denied',
    code: 'NodeRoleLacksPolicy',
    message: `its role ${roleName} lacks ${missing.map(({ name }) => name).join(' and ')}.`,
    nextAction: 'Attach what it lacks, and check that its permissions boundary allows it.',
    certain: false,
  };
};
