import { DescribeAccessEntryCommand, EKSClient } from '@aws-sdk/client-eks';
import { policiesOf } from '../../aws/discover/identity.ts';
import { unlessMissing } from '../../aws/errors.ts';
import { hasRoleMapping } from '../../kube/aws-auth.ts';
import { openCluster } from '../../kube/cluster.ts';
import { found } from '../../plan/facts.ts';
import { entryTypeObstacle, policyObstacle } from '../../plan/join/node-role.ts';
import type { Obstacle } from '../../plan/join/obstacle.ts';
import type { AccessPlan } from '../../plan/types.ts';
import { type Case, type Check, findingOf, unlessRefused } from './finding.ts';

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

async function accessObstacle({ aws, plan, eksCluster }: Case, access: AccessPlan): Promise<Obstacle | undefined> {
  const notAdmitted = (fault: string, certain: boolean): Obstacle => ({
    code: 'NodeRoleNotAdmitted',
    fact: `its role ${access.roleArn} ${fault}, so the cluster turns its kubelet away`,
    advice: plan.access
      ? 'Apply again to admit it.'
      : `Admit the role as ${access.type} again, as EKS did when it made the group.`,
    certain,
  });
  const isMapped = () => hasRoleMapping(openCluster(aws, plan.cluster), access);
  if (plan.access?.precaution && (await unlessRefused(isMapped())) === undefined) {
    const fault = 'may be in aws-auth with its path, which only deploy/cluster-rbac-aws-auth.yml lets nodeyard mend';
    return notAdmitted(fault, false);
  }
  if (access.via === 'aws-auth') {
    return (await isMapped()) ? undefined : notAdmitted("is not mapped in the cluster's aws-auth", true);
  }

  const command = new DescribeAccessEntryCommand({ clusterName: plan.cluster.name, principalArn: access.roleArn });
  const type = (await unlessMissing(aws.client(EKSClient).send(command)))?.accessEntry?.type;
  if (type) return entryTypeObstacle(access, type);

  // aws-auth may admit the role too, and reading it is an optional right.
  const mapped = eksCluster?.accessConfig?.authenticationMode === 'API' ? false : await unlessRefused(isMapped());
  if (mapped) return undefined;
  return notAdmitted('has no access entry in the cluster', mapped === false || plan.access !== undefined);
}

export const checkAccess: Check = async (subject) => {
  const access = accessOf(subject);
  return findingOf('Denied', access && (await accessObstacle(subject, access)));
};

export const checkRolePolicies: Check = async (subject) => {
  const roleName = accessOf(subject)?.roleArn.split('/').at(-1);
  if (!roleName) return undefined;
  const attached = found(await policiesOf(subject.aws, roleName));
  return findingOf('Denied', attached && policyObstacle(roleName, attached));
};
