import type { Cluster } from '../kube/cluster.ts';

interface Right {
  verb: string;
  resource: string;
  group?: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

const awsAuth = { resource: 'configmaps', namespace: 'kube-system', name: 'aws-auth' };

/** By the file in deploy/ that grants them. */
export const RIGHTS = {
  'cluster-rbac.yml': [
    { verb: 'get', resource: 'nodes' },
    { verb: 'list', resource: 'nodes' },
    { verb: 'patch', resource: 'nodes' },
    { verb: 'list', resource: 'pods' },
    { verb: 'list', group: 'policy', resource: 'poddisruptionbudgets' },
    { verb: 'create', resource: 'pods', subresource: 'eviction' },
  ],
  'cluster-rbac-aws-auth.yml': [
    { verb: 'get', ...awsAuth },
    { verb: 'update', ...awsAuth },
  ],
  'cluster-rbac-addons.yml': [
    { verb: 'list', group: 'apps', resource: 'daemonsets' },
    { verb: 'patch', group: 'apps', resource: 'daemonsets', namespace: 'kube-system' },
  ],
} satisfies Record<string, Right[]>;

/** A Kubernetes user other than the one who asks. */
export interface Subject {
  user: string;
  groups: string[];
}

/** Tries a right without using it. Every authenticated user may ask this about itself. */
async function holds(cluster: Cluster, resourceAttributes: Right, subject?: Subject): Promise<boolean> {
  const kind = subject ? 'SubjectAccessReview' : 'SelfSubjectAccessReview';
  const answer = await cluster.send<{ status?: { allowed?: boolean } }>({
    method: 'POST',
    path: `/apis/authorization.k8s.io/v1/${kind.toLowerCase()}s`,
    body: { apiVersion: 'authorization.k8s.io/v1', kind, spec: { ...subject, resourceAttributes } },
    tolerate: (status) => status === 403 && subject !== undefined,
  });
  return answer.ok && answer.object.status?.allowed === true;
}

/** Who the writing session is to the cluster, if the cluster tells it from the reading one that asks. */
export async function writingSession(cluster: Cluster): Promise<Subject | undefined> {
  const answer = await cluster.send<{ status?: { userInfo?: { username?: string; groups?: string[] } } }>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
    tolerate: (status) => status === 404,
  });
  const { username, groups = [] } = (answer.ok && answer.object.status?.userInfo) || {};
  return username === 'nodeyard:nodeyard-read' ? { user: 'nodeyard:nodeyard-write', groups } : undefined;
}

const nameOf = ({ verb, resource, subresource }: Right): string =>
  `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;

export async function missingRights(cluster: Cluster, file: keyof typeof RIGHTS, subject?: Subject): Promise<string[]> {
  const answers = RIGHTS[file].map(async (right) => ((await holds(cluster, right, subject)) ? [] : [nameOf(right)]));
  return (await Promise.all(answers)).flat();
}
