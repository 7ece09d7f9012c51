import type { Route, RouteTable, Subnet } from '@aws-sdk/client-ec2';
import { found, type Lookup } from '../facts.ts';

/** `gateway` serves only instances with a public address. `routed` is NAT, a transit gateway or an appliance. */
export type WayOut = 'gateway' | 'routed' | 'none' | 'unknown';

export function routeTableOf({ SubnetId }: Subnet, lookup: Lookup<RouteTable[]>): RouteTable | undefined {
  const tables = found(lookup) ?? [];
  const own = tables.find(({ Associations }) => Associations?.some((link) => link.SubnetId === SubnetId));
  return own ?? tables.find(({ Associations }) => Associations?.some((link) => link.Main));
}

const activeRoutes = (table: RouteTable | undefined): Route[] =>
  table?.Routes?.filter(({ State }) => State !== 'blackhole') ?? [];

/** Some networks cover the default route with its two halves. */
const DEFAULT_ROUTES = ['0.0.0.0/0', '0.0.0.0/1'];

export function wayOut(subnet: Subnet, tables: Lookup<RouteTable[]>): WayOut {
  const table = routeTableOf(subnet, tables);
  if (!table) return found(tables) ? 'none' : 'unknown';
  const route = activeRoutes(table).find(({ DestinationCidrBlock = '' }) =>
    DEFAULT_ROUTES.includes(DestinationCidrBlock),
  );
  if (!route) return 'none';
  return route.GatewayId?.startsWith('igw-') ? 'gateway' : 'routed';
}

/** A gateway endpoint shows as a route too, to the prefix list of its one service. */
const staysHere = ({ GatewayId = '', DestinationPrefixListId }: Route): boolean =>
  GatewayId === 'local' ||
  GatewayId.startsWith('igw-') ||
  (GatewayId.startsWith('vpce-') && Boolean(DestinationPrefixListId));

/** Whether some IPv4 range lies behind a transit gateway, a peering, a VPN or an appliance. */
export const reachesOtherNetworks = (subnet: Subnet, tables: Lookup<RouteTable[]>): boolean =>
  activeRoutes(routeTableOf(subnet, tables)).some((route) => !route.DestinationIpv6CidrBlock && !staysHere(route));
