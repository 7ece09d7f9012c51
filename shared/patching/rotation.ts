import {
  type CertificateAuthority,
  DescribeCertificateAuthorityCommand,
  EKSClient,
  paginateListCertificateAuthorities,
} from '@aws-sdk/client-eks';
import { type Aws, connect } from '../aws/clients.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { collect } from '../aws/pages.ts';
import { isSame } from '../group/intake/wishes.ts';
import { scopeFor } from '../group/inventory.ts';
import { launchTemplate } from '../resources/launch-template.ts';
import { observeOwned } from '../resources/lifecycle.ts';
import { addressOf } from '../spec/group-id.ts';
import { type Problem, warning } from '../spec/problem.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';

export const ROTATING = 'AuthorityRotating';

/** The later of a cluster's authorities, while it has two. */
async function successorIn(aws: Aws, clusterName: string): Promise<CertificateAuthority | undefined> {
  const client = aws.client(EKSClient);
  const pages = paginateListCertificateAuthorities({ client }, { clusterName });
  const listed = await collect(pages, (page) => page.certificateAuthorities);
  const [latest, earlier] = listed.toSorted((a, b) => Number(b.createdAt) - Number(a.createdAt));
  if (!earlier) return undefined;
  const describe = new DescribeCertificateAuthorityCommand({ clusterName, certificateAuthorityId: latest?.id });
  return (await client.send(describe)).certificateAuthority;
}

/**
 * A node trusts what was known when its template was made. The plan cannot tell: it may hold the new authority while its
 * user data waits for a roll, and EKS writes a stock image's itself.
 */
async function predates(
  aws: Aws,
  record: GroupRecord,
  { createdAt = new Date() }: CertificateAuthority,
): Promise<boolean> {
  const plan = await loadPlan(aws.host, record, record.inventory.lastGoodPlanId);
  for (const unit of plan?.units ?? []) {
    const live = await observeOwned(scopeFor(aws, record), launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
    const versions = live?.versions.filter(({ VersionDescription }) => VersionDescription === unit.nodeHash) ?? [];
    if (versions.some(({ CreateTime = createdAt }) => CreateTime < createdAt)) return true;
  }
  return false;
}

function rotationWarning({ signingStatus, scheduledEvents }: CertificateAuthority): Problem {
  const day = scheduledEvents?.firstAutoActivation?.toISOString().slice(0, 10);
  const when =
    signingStatus === 'NOT_USED'
      ? `The cluster has a new certificate authority, which ${day ? `EKS may activate from ${day} on` : 'can be activated at any time'}.`
      : 'The cluster has activated a new certificate authority.';
  return warning(ROTATING, '', `${when} The group's nodes were made before it. Roll them: nodeyard upgrade.`);
}

/** Notes in each of a cluster's groups whether its nodes have to be rolled for a new certificate authority. */
export async function checkRotation(host: Host, groups: [GroupRecord, ...GroupRecord[]]): Promise<void> {
  const address = addressOf(groups[0].id);
  const aws = connect(host, address, 'read');
  let unchecked: Problem | undefined;
  const successor = await successorIn(aws, address.cluster).catch((error) => {
    const failure = classify(error);
    if (!failure || failure.name === 'Transient') throw error;
    // The sweep of each group tells of a cluster or a role that is gone.
    if (failure.code === 'AccessDeniedException') {
      const message =
        "The member role may not read the cluster's certificate authorities. Update deploy/member-account.yml.";
      unchecked = warning('RotationUnchecked', '', message);
    }
    return undefined;
  });
  for (const group of groups) {
    const rotation = successor && (await predates(aws, group, successor)) ? rotationWarning(successor) : unchecked;
    if (isSame(rotation, group.patching?.rotation)) continue;
    await updateGroup(host, group.id, (record) => record && { ...record, patching: { ...record.patching, rotation } });
  }
}
