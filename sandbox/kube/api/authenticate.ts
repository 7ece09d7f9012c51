import { own } from '../../aws/state/wire.ts';
import { lookUpRole } from '../principals.ts';
import type { ControlPlane } from '../self-run.ts';
import type { Kube } from '../state.ts';
import { callerOfToken } from './eks-token.ts';
import type { User } from './rbac.ts';

/** No other access policy reaches nodes or evictions. */
const VERBS_BY_POLICY: Record<string, string[]> = {
  AmazonEKSClusterAdminPolicy: ['*'],
  AmazonEKSAdminViewPolicy: ['get', 'list'],
};

export function eksUser(kube: Kube, token: string): User | undefined {
  const caller = callerOfToken(kube, token);
  if (!caller) return undefined;
  if (!caller.roleName) {
    const isOwner = caller.account === kube.context.account.id;
    return isOwner ? { name: caller.arn, groups: [], verbsEverywhere: ['*'] } : undefined;
  }

  const named = (username = '') => username.replace('{{SessionName}}', caller.sessionName?.replaceAll('@', '-') ?? '');
  const { entry, mapping } = lookUpRole(kube, caller.account, caller.roleName);
  if (mapping) {
    const groups = mapping.groups ?? [];
    return { name: named(mapping.username), groups, verbsEverywhere: groups.includes('system:masters') ? ['*'] : [] };
  }
  if (!entry) return undefined;
  const verbsEverywhere = entry.policies
    .filter(({ accessScope }) => accessScope?.type === 'cluster')
    .flatMap(({ policyArn }) => own(VERBS_BY_POLICY, policyArn?.split('/').at(-1)) ?? []);
  const isGenerated = !entry.username || entry.username === entry.principalArn;
  return { name: isGenerated ? caller.arn : named(entry.username), groups: entry.kubernetesGroups, verbsEverywhere };
}

export function selfRunUser({ context, state }: Kube, plane: ControlPlane, token: string): User | undefined {
  const accepted = state.settings.token ?? own(context.region.parameters, plane.credentialParameter)?.Value.trim();
  return token === accepted ? { name: 'nodeyard', groups: ['nodeyard'] } : undefined;
}
