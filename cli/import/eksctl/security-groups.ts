import type { Draft } from '../draft.ts';
import { unsupported } from '../mapping.ts';

/**
 * eksctl gives a self-managed group a shared security group, for traffic between nodes, and a local one, for the
 * control plane. The cluster's own group does both jobs here. Managed groups have neither switch.
 */
export function chooseSecurityGroups(draft: Draft): void {
  const { group, document } = draft;
  const [shared, local] = ['withShared', 'withLocal'].map((key) => group.get('securityGroups', key));
  const [hasShared = true, hasLocal = true] = [shared?.flag(), local?.flag()];
  if (draft.get('type') === 'managed') return;
  if (!shared || hasShared) {
    const own = document.get('vpc', 'sharedNodeSecurityGroup');
    if (own?.text()) draft.append('network.securityGroups', own.text(), own);
    return;
  }
  if (!draft.get('network.securityGroups')) {
    throw unsupported(shared, 'nodes would have no security group of yours. Name one in attachIDs.');
  }
  if (!hasLocal) {
    draft.set('network.clusterSecurityGroup', false, shared);
    return;
  }
  const message =
    "In place of eksctl's local security group, nodes get the cluster's, which also lets other nodes in. To keep them out, open attachIDs to the control plane and set withLocal: false.";
  draft.note(shared, 'DefaultDiffers', message);
}
