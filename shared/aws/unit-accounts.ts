import {
  OrganizationsClient,
  paginateListAccountsForParent,
  paginateListOrganizationalUnitsForParent,
} from '@aws-sdk/client-organizations';
import type { Aws } from './clients.ts';
import { collect } from './pages.ts';

/** The accounts of an organizational unit, at any depth. One call at a time, since Organizations allows few. */
export async function accountsUnder(aws: Aws, ParentId: string): Promise<string[]> {
  const client = aws.client(OrganizationsClient);
  const own = await collect(paginateListAccountsForParent({ client }, { ParentId }), (page) => page.Accounts);
  const accounts = own.flatMap(({ Id }) => Id ?? []);
  const pages = paginateListOrganizationalUnitsForParent({ client }, { ParentId });
  for (const { Id = '' } of await collect(pages, (page) => page.OrganizationalUnits)) {
    accounts.push(...(await accountsUnder(aws, Id)));
  }
  return accounts;
}
