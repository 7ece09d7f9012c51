import type { ClusterAccess } from '../plan/types.ts';
import { Failure } from '../spec/errors.ts';

/** The body of every refusal from the API server. */
export interface KubeStatus {
  message?: string;
  details?: { causes?: { reason?: string; message?: string }[] };
}

const GRANT_BY_RESOURCE: [RegExp, string][] = [
  [/^\/api\/v1\/(nodes|pods|namespaces\/[^/]+\/pods\/[^/]+\/eviction)/, 'cluster-rbac.yml'],
  [/\/configmaps\/aws-auth$/, 'cluster-rbac-aws-auth.yml'],
];

export function unreachable({ name, endpoint }: ClusterAccess, cause: Error): Failure {
  const reason = cause.message || (cause as NodeJS.ErrnoException).code;
  return new Failure(
    'Transient',
    'ClusterUnreachable',
    `Cluster ${name} cannot be reached at ${endpoint}: ${reason}.`,
    {
      nextAction:
        'Add a relay in its VPC with deploy/cluster-access.yml. Or let the pipeline reach the endpoint: a private one ' +
        'needs a route and port 443, and a public one must allow its address.',
      cause,
    },
  );
}

function unauthenticated(access: ClusterAccess): Failure {
  const nextAction =
    access.auth === 'eks'
      ? "Give the pipeline's role an access entry with deploy/cluster-access.yml, and apply deploy/cluster-rbac.yml."
      : `Put a valid bearer token in the SSM parameter ${access.parameter}.`;
  const message = `Cluster ${access.name} does not accept the pipeline's identity.`;
  return new Failure('Denied', 'ClusterAccessDenied', message, { nextAction });
}

export function refused(access: ClusterAccess, path: string, status: number, { message }: KubeStatus): Failure {
  if (status === 401) return unauthenticated(access);
  const answer = `Cluster ${access.name} answered ${status}: ${message ?? 'no reason given'}`;
  if (status === 403) {
    const grant = GRANT_BY_RESOURCE.find(([pattern]) => pattern.test(path))?.[1] ?? 'cluster-rbac-addons.yml';
    return new Failure('Denied', 'ClusterAccessDenied', answer, {
      nextAction: `Apply deploy/${grant} to the cluster.`,
    });
  }
  // Server-side apply answers 500 to a manifest that does not fit its schema.
  const isServerFault = status >= 500 && !message?.startsWith('failed to create typed patch object');
  // 409 is a lost race and 410 a list that was paged too slowly: both go well the next time.
  if ([409, 410, 429].includes(status) || isServerFault) {
    return new Failure('Transient', 'ClusterBusy', answer, { nextAction: 'Apply the request again.' });
  }
  return new Failure('Invalid', 'ClusterRefused', answer, { nextAction: 'Correct what it names, then apply again.' });
}
