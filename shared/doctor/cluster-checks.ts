import { DescribeClusterCommand, EKSClient, type Cluster as EksCluster } from '@aws-sdk/client-eks';
import type { Aws } from '../aws/clients.ts';
import { unlessMissing } from '../aws/errors.ts';
import { type Cluster, openCluster } from '../kube/cluster.ts';
import { findRelay } from '../kube/relay.ts';
import type { Check } from '../spec/api.ts';
import { Failure } from '../spec/errors.ts';
import { check, doubtful, type Finding, failed, findingOf, ok, skipped } from './check.ts';
import { missingRights, type RIGHTS, type Subject, writingSession } from './cluster-rights.ts';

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
  const [username, group] = memberRole ? ['nodeyard:{{SessionName}}', 'nodeyard-readers'] : ['nodeyard', 'nodeyard'];
  const nextAction = usesAwsAuthOnly(described)
    ? `Map ${principal} to the user ${username} and the group ${group} in the aws-auth config map.`
    : `aws eks create-access-entry --cluster-name ${described.name} --principal-arn ${principal} --kubernetes-groups ${group} --username '${username}'`;
  return failed("The cluster does not accept the pipeline's identity.", nextAction);
}

type Missing = (file: keyof typeof RIGHTS) => Promise<string[]>;

function optionalRights(missingOf: Missing, name: string, file: keyof typeof RIGHTS, neededBy: string): Promise<Check> {
  return check(name, async () => {
    const missing = await missingOf(file);
    if (missing.length === 0) return ok(`The pipeline has the rights for ${neededBy}.`);
    return doubtful(`Only for ${neededBy}, it lacks: ${missing.join(', ')}.`, `kubectl apply -f deploy/${file}`);
  });
}

/** Plans, status and inspections use the reading session. */
async function readingSession(cluster: Cluster): Promise<Finding> {
  const missing = await missingRights(cluster, 'cluster-rbac.yml');
  if (missing.includes('patch nodes') && missing.includes('create pods/eviction')) {
    return ok('The reading session can neither change nodes nor evict pods.');
  }
  return doubtful(
    'The reading session can change nodes or evict pods.',
    'kubectl apply -f deploy/cluster-rbac.yml, then update the stack of deploy/cluster-access.yml or the aws-auth mapping.',
  );
}

/** The advice for any cluster that does not answer, with the values for this one. */
function relayAdvice({ name, endpoint, accessConfig, resourcesVpcConfig: vpc = {} }: EksCluster): string {
  const parameters = [
    `ClusterName=${name} RelayEndpoint=${endpoint}`,
    `RelaySubnetIds=${vpc.subnetIds?.join(',')} RelaySecurityGroupIds=${vpc.clusterSecurityGroupId}`,
    ...(accessConfig?.authenticationMode === 'CONFIG_MAP' ? ['CreateAccessEntry=false'] : []),
  ];
  const first = vpc.endpointPrivateAccess ? 'Add' : "Turn on the cluster's private endpoint, and add";
  return `${first} a relay in its VPC: deploy deploy/cluster-access.yml with ${parameters.join(' ')}`;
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
  const relay = await findRelay(aws, name).catch(() => undefined);
  const reachable = {
    check: 'reachability',
    ...ok(`${endpoint} answers${relay ? `, and has the relay ${relay}` : ''}.`),
  };

  let writer: Subject | undefined;
  const missingOf: Missing = (file) => missingRights(cluster, file, writer);
  let missing: string[];
  try {
    writer = await writingSession(cluster);
    missing = await missingOf('cluster-rbac.yml');
  } catch (error) {
    if (error instanceof Failure && error.code === 'ClusterAccessDenied') {
      return [
        reachable,
        { check: 'access-entry', ...notAdmitted(aws, described) },
        ...skipped(['rbac'], 'Needs the access entry.'),
      ];
    }
    const needsRelay = !relay && error instanceof Failure && error.code === 'ClusterUnreachable';
    return [
      { check: 'reachability', ...findingOf(error), ...(needsRelay && { nextAction: relayAdvice(described) }) },
      ...skipped(['access-entry', 'rbac'], 'Needs an answer from the cluster.'),
    ];
  }

  const advice =
    'kubectl apply -f deploy/cluster-rbac.yml, and check that the access entry is as deploy/cluster-access.yml makes it.';
  const rbac =
    missing.length > 0
      ? failed(`The pipeline may not: ${missing.join(', ')}.`, advice)
      : ok('The pipeline may read and drain nodes.');
  const optional = [optionalRights(missingOf, 'rbac-addons', 'cluster-rbac-addons.yml', 'add-ons')];
  if (usesAwsAuthOnly(described)) {
    optional.push(optionalRights(missingOf, 'rbac-aws-auth', 'cluster-rbac-aws-auth.yml', 'mapping node roles'));
  }
  if (aws.host.settings.memberRole) optional.push(check('rbac-reading', () => readingSession(cluster)));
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
