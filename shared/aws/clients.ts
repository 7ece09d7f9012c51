import type { AwsCredentialIdentity, Provider } from '@smithy/types';
import { cached } from './cache.ts';
import type { ClientOptions, Host } from './host.ts';
import { memberCredentials } from './member-credentials.ts';
import { sourceIdentityOf } from './source-identity.ts';

type ClientClass<Client> = new (config: never) => Client;

/** One member account and region. Callers name the client class, so a bundle holds only the clients that it uses. */
export interface Aws {
  host: Host;
  account: string;
  region: string;
  credentials: Provider<AwsCredentialIdentity>;
  client<Client>(Class: ClientClass<Client>): Client;
}

export type Access = 'read' | 'write';

function clientsWith(options: ClientOptions & { region: string }): Aws['client'] {
  const clients = new Map<unknown, unknown>();
  return <Client>(Class: ClientClass<Client>) => {
    if (!clients.has(Class)) clients.set(Class, new Class(options as never));
    return clients.get(Class) as Client;
  };
}

/** A client for the installation's own account and region, with the function's own role. */
export const hubClient = <Client>(host: Host, Class: ClientClass<Client>): Client =>
  cached(host, 'hub', Infinity, () => clientsWith({ ...host.hub, region: host.settings.region }))(Class);

/** A session that writes carries `requestedBy` into the account's CloudTrail. */
export function connect(
  host: Host,
  { account, region }: { account: string; region: string },
  access: Access,
  requestedBy?: string,
): Aws {
  const sourceIdentity = access === 'write' ? sourceIdentityOf(requestedBy || 'nodeyard') : undefined;
  return cached(host, `member ${account} ${region} ${access} ${sourceIdentity}`, Infinity, () => {
    const credentials = memberCredentials(host, account, access, sourceIdentity);
    return { host, account, region, credentials, client: clientsWith({ ...host.members, region, credentials }) };
  });
}
