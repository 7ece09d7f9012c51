import { parseOrRefuse } from '../spec/api-input.ts';
import { accountVendedSchema, controlTowerSchema, type Envelope, organizationsSchema } from '../spec/events-in.ts';
import type { VendedAccount } from '../spec/operator-config/fill-blueprint.ts';

/** The three vending events, in one form. */
export interface VendingNotice {
  account: VendedAccount;
  /** Organizations masks the name and gives no unit. */
  needsLookUp?: boolean;
  blueprint?: string;
  again?: boolean;
}

function fromControlTower(event: Envelope): VendingNotice | undefined {
  const status = parseOrRefuse(controlTowerSchema, event).detail.serviceEventDetails.createManagedAccountStatus;
  if (status.state !== 'SUCCEEDED') return undefined;
  const { organizationalUnitId, organizationalUnitName } = status.organizationalUnit;
  const unit = { id: organizationalUnitId, name: organizationalUnitName };
  return { account: { id: status.account.accountId, name: status.account.accountName, unit } };
}

function fromOrganizations(event: Envelope): VendingNotice | undefined {
  const status = parseOrRefuse(organizationsSchema, event).detail.serviceEventDetails.createAccountStatus;
  return status.state === 'SUCCEEDED' ? { account: { id: status.accountId }, needsLookUp: true } : undefined;
}

/** `undefined` when no account was made. Only AWS can send from a source that begins with `aws.`. */
export function noticeOf(event: Envelope): VendingNotice | undefined {
  if (event.source === 'aws.controltower') return fromControlTower(event);
  if (event.source === 'aws.organizations') return fromOrganizations(event);
  const { accountId, accountName, organizationalUnit, blueprint, again } = parseOrRefuse(
    accountVendedSchema,
    event,
  ).detail;
  return { account: { id: accountId, name: accountName, unit: organizationalUnit }, blueprint, again };
}
