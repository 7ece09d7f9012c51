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

/** Every authenticated user may ask this about itself, so it tries a right without using it. */
async function holds(cluster: Cluster, resourceAttributes: Right): Promise<boolean> {
  const answer = await cluster.send<{ status?: { allowed?: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } },
  });
  return answer.ok && answer.object.status?.allowed === true;
}

const nameOf = ({ verb, resource, subresource }: Right): string =>
  `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;

export async function missingRights(cluster: Cluster, file: keyof typeof RIGHTS): Promise<string[]> {
  const answers = RIGHTS[file].map(async (right) => ((await holds(cluster, right)) ? [] : [nameOf(right)]));
  return (await Promise.all(answers)).flat();
}
