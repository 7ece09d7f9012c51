import {
  DescribeAccountCommand,
  DescribeOrganizationalUnitCommand,
  OrganizationsClient,
  paginateListParents,
} from '@aws-sdk/client-organizations';
import { cached } from '../aws/cache.ts';
import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { collect } from '../aws/pages.ts';
import type { VendedAccount } from '../spec/operator-config/fill-blueprint.ts';

export const ROOT = 'Root';

/** Organizations answers only in the management account, which is where its events come from. */
export async function lookUpAccount(host: Host, managementAccount: string, id: string): Promise<VendedAccount> {
  const aws = connect(host, { account: managementAccount, region: host.settings.region }, 'read');
  const client = aws.client(OrganizationsClient);
  const [{ Account }, [parent]] = await Promise.all([
    client.send(new DescribeAccountCommand({ AccountId: id })),
    collect(paginateListParents({ client }, { ChildId: id }), (page) => page.Parents),
  ]);
  if (parent?.Type !== 'ORGANIZATIONAL_UNIT') return { id, name: Account?.Name, unit: { id: parent?.Id, name: ROOT } };

  const { OrganizationalUnit } = await cached(aws, `unit ${parent.Id}`, 300, () =>
    client.send(new DescribeOrganizationalUnitCommand({ OrganizationalUnitId: parent.Id })),
  );
  return { id, name: Account?.Name, unit: { id: parent.Id, name: OrganizationalUnit?.Name } };
}
