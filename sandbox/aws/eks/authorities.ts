import {
  CertificateAuthority$,
  DescribeCertificateAuthorityCommand,
  type CertificateAuthority as Described,
  ListCertificateAuthoritiesCommand,
} from '@aws-sdk/client-eks';
import * as z from 'zod';
import { type Context, digest, extension } from '../context.ts';
import { page } from '../paging.ts';
import { operation, type Service, type WorldKind } from '../service.ts';
import type { Table, Wire } from '../state/wire.ts';
import { parseSetting, readFact } from '../world/facts.ts';
import { getCluster } from './clusters.ts';
import { notFound } from './eks-errors.ts';

type Authority = Wire<Described>;

/** By the cluster's ARN. */
const successorsIn = ({ region }: Context) => extension<Table<Authority>>(region, 'successors', () => ({}));

function authoritiesOf(context: Context, name: string): Authority[] {
  const { arn, certificateAuthority } = getCluster(context, name);
  const successor = successorsIn(context)[arn];
  const first: Authority = {
    id: digest(arn, 32),
    createdAt: 0,
    createdBy: 'EKS',
    signingStatus: successor?.signingStatus === 'IN_USE' ? 'NOT_USED' : 'IN_USE',
    distributionStatus: 'COMPLETE',
    data: certificateAuthority.data,
  };
  return successor ? [first, successor] : [first];
}

const list = operation(ListCertificateAuthoritiesCommand, ({ clusterName, nextToken, maxResults = 100 }, context) => {
  const { items, next } = page(context, authoritiesOf(context, clusterName), { token: nextToken, limit: maxResults });
  return { certificateAuthorities: items, nextToken: next };
});

const describe = operation(DescribeCertificateAuthorityCommand, ({ clusterName, certificateAuthorityId }, context) => ({
  certificateAuthority:
    authoritiesOf(context, clusterName).find(({ id }) => id === certificateAuthorityId) ??
    notFound(`No certificate authority found for ID: ${certificateAuthorityId}.`),
}));

/** Each is its cluster's successor. It is only reported: nodes go on joining with the first. */
const stated: WorldKind = (value, path) => {
  const items = parseSetting(z.array(z.looseObject({ clusterName: z.string().min(1) })), value, path);
  const facts = items.map(({ clusterName, ...fact }, index) => ({
    clusterName,
    fact: readFact<Authority>(CertificateAuthority$, ['id'], fact, `${path}[${index}]`),
  }));
  return (context) => {
    for (const { clusterName, fact } of facts) {
      const { arn } = getCluster(context, clusterName);
      const fresh: Authority = { createdAt: context.now, signingStatus: 'NOT_USED', distributionStatus: 'COMPLETE' };
      successorsIn(context)[arn] = { ...fresh, ...successorsIn(context)[arn], ...fact };
    }
  };
};

export const authorities: Service = {
  name: 'eks',
  protocol: 'restJson',
  operations: [list, describe],
  world: { CertificateAuthorities: stated },
};
