import { DescribeClusterCommand, EKSClient, type Cluster as EksCluster } from '@aws-sdk/client-eks';
import type { Aws } from '../aws/clients.ts';
import { unlessMissing } from '../aws/errors.ts';
import { type Cluster, openCluster } from '../kube/cluster.ts';
import type { Check } from '../spec/api.ts';
import { Failure } from '../spec/errors.ts';
import { check, doubtful, type Finding, failed, findingOf, ok, skipped } from './check.ts';
import { missingRights, type RIGHTS } from './cluster-rights.ts';

export const CLUSTER_CHECKS = ['cluster', 'reachability', 'access-entry', 'rbac'];

async function describeCluster(aws: Aws, name: string): Promise<EksCluster> {
  const { cluster } = (await unlessMissing(aws.client(EKSClient).send(new DescribeClusterCommand({ name })))) ?? {};
  if (cluster?.status === 'ACTIVE' || cluster?.status === 'UPDATING') return cluster;
  if (cluster) {
    throw new Failure('Conflict', 'ClusterNotActive', `Cluster ${name} is ${cluster.status}.`, {
      nextAction: 'Wait until it is ACTIVE.',
    });
  }
  const message = `There is no EKS cluster ${name} in ${aws.region}.`;
  throw new Failure('Invalid', 'ClusterNotFound', message, { nextAction: 'Check the name and the region.' });
}

const usesAwsAuthOnly = ({ accessConfig }: EksCluster): boolean =>
  (accessConfig?.authenticationMode ?? 'CONFIG_MAP') === 'CONFIG_MAP';

function notAdmitted({ host, account }: Aws, described: EksCluster): Finding {
  const { memberRole, partition } = host.settings;
  const principal = memberRole ? `arn:${partition}:iam::${account}:role/${memberRole}` : 'YOUR-ROLE-ARN';
  const nextAction = usesAwsAuthOnly(described)
    ? `Map ${principal} to the group nodeyard in the aws-auth config map.`
    : `aws eks create-access-entry --cluster-name ${described.name} --principal-arn ${principal} --kubernetes-groups nodeyard`;
  return failed("The cluster does not accept the pipeline's identity.", nextAction);
}

function optionalRights(cluster: Cluster, name: string, file: keyof typeof RIGHTS, neededBy: string): Promise<Check> {
  return check(name, async () => {
    const missing = await missingRights(cluster, file);
    if (missing.length === 0) return ok(`The pipeline has the rights for ${neededBy}.`);
    return doubtful(`Only for ${neededBy}, it lacks: ${missing.join(', ')}.`, `kubectl apply -f deploy/${file}`);
  });
}

/** One question tells three things apart: no answer, an unknown identity, and missing rights. */
async function checkApi(aws: Aws, described: EksCluster): Promise<Check[]> {
  const { name = '', endpoint = '', certificateAuthority } = described;
  const cluster = openCluster(aws, {
    name,
    endpoint,
    certificateAuthority: certificateAuthority?.data ?? '',
    auth: 'eks',
  });
  const reachable = { check: 'reachability', ...ok(`${endpoint} answers.`) };

  let missing: string[];
  try {
    missing = await missingRights(cluster, 'cluster-rbac.yml');
  } catch (error) {
    if (error instanceof Failure && error.code === 'ClusterAccessDenied') {
      return [
        reachable,
        { check: 'access-entry', ...notAdmitted(aws, described) },
        ...skipped(['rbac'], 'Needs the access entry.'),
      ];
    }
    return [
      { check: 'reachability', ...findingOf(error) },
      ...skipped(['access-entry', 'rbac'], 'Needs an answer from the cluster.'),
    ];
  }

  const advice = 'kubectl apply -f deploy/cluster-rbac.yml, and check that the access entry has the group nodeyard.';
  const rbac =
    missing.length > 0
      ? failed(`The pipeline may not: ${missing.join(', ')}.`, advice)
      : ok('The pipeline may read and drain nodes.');
  const optional = [optionalRights(cluster, 'rbac-addons', 'cluster-rbac-addons.yml', 'add-ons')];
  if (usesAwsAuthOnly(described)) {
    optional.push(optionalRights(cluster, 'rbac-aws-auth', 'cluster-rbac-aws-auth.yml', 'self-managed groups'));
  }
  const admitted = { check: 'access-entry', ...ok("The cluster accepts the pipeline's identity.") };
  return [reachable, admitted, { check: 'rbac', ...rbac }, ...(await Promise.all(optional))];
}

export async function checkCluster(aws: Aws, name: string): Promise<Check[]> {
  let described: EksCluster;
  try {
    described = await describeCluster(aws, name);
  } catch (error) {
    return [{ check: 'cluster', ...findingOf(error) }, ...skipped(CLUSTER_CHECKS.slice(1), 'Needs an active cluster.')];
  }
  const active = { check: 'cluster', ...ok(`Cluster ${name} runs Kubernetes ${described.version}.`) };
  return [active, ...(await checkApi(aws, described))];
}
