import { fail } from '../aws-error.ts';
import type { InstanceType } from '../catalogue/catalogue.ts';
import type { TemplateData } from '../state/compute.ts';

export type InterfaceRequest = NonNullable<TemplateData['NetworkInterfaces']>[number];

/** The catalogue does not say that the first card of these takes no EFA. */
const NO_EFA_ON_FIRST_CARD = ['p6-b300.48xlarge', 'p6e-gb200.36xlarge'];

const IP_SETTINGS: (keyof InterfaceRequest)[] = [
  'AssociatePublicIpAddress',
  'PrivateIpAddress',
  'PrivateIpAddresses',
  'SecondaryPrivateIpAddressCount',
  'Ipv4PrefixCount',
  'Ipv6AddressCount',
  'Ipv6PrefixCount',
  'PrimaryIpv6',
];

const isEfa = ({ InterfaceType }: InterfaceRequest) => InterfaceType === 'efa' || InterfaceType === 'efa-only';

export const isPrimary = ({ NetworkCardIndex = 0, DeviceIndex = 0 }: InterfaceRequest): boolean =>
  NetworkCardIndex === 0 && DeviceIndex === 0;

const unsupported = (why: string) =>
  fail('InvalidParameterValue', `The requested configuration is currently not supported. ${why}`);

function checkInterface({ InstanceType: name, NetworkInfo }: InstanceType, request: InterfaceRequest): void {
  const { NetworkCardIndex: index = 0, DeviceIndex = 0, InterfaceType = 'interface' } = request;
  const card = NetworkInfo.NetworkCards?.find(({ NetworkCardIndex }) => NetworkCardIndex === index);
  const limit = card?.MaximumNetworkInterfaces ?? (index === 0 ? NetworkInfo.MaximumNetworkInterfaces : undefined);
  if (limit === undefined) unsupported(`${name} has no network card ${index}.`);
  if (DeviceIndex >= (limit ?? 0))
    unsupported(`Device index ${DeviceIndex} is beyond the limit of network card ${index}.`);
  if (!['interface', 'efa', 'efa-only'].includes(InterfaceType))
    unsupported(`${InterfaceType} is not an interface type.`);
  if (isEfa(request) && !NetworkInfo.EfaSupported) unsupported(`EFA interfaces are not supported on ${name}.`);
  if (isEfa(request) && index === 0 && NO_EFA_ON_FIRST_CARD.includes(name)) {
    unsupported(`Network card 0 of ${name} does not support EFA.`);
  }
  if (request.EnaSrdSpecification?.EnaSrdEnabled && !NetworkInfo.EnaSrdSupported) {
    unsupported(`ENA Express is not supported on ${name}.`);
  }
  if (InterfaceType !== 'efa-only') return;
  if (isPrimary(request)) unsupported('The primary network interface cannot be efa-only.');
  // terraform-aws-eks sends `AssociatePublicIpAddress: false` on these by default, and its groups launch.
  const setting = IP_SETTINGS.find(
    (field) => request[field] !== undefined && !(field === 'AssociatePublicIpAddress' && request[field] === false),
  );
  if (setting) unsupported(`An efa-only interface does not take ${setting}.`);
}

/** The interfaces that an instance of this template gets, if the type's cards can take them. */
export function layoutOf(type: InstanceType, data: TemplateData): InterfaceRequest[] {
  const { NetworkInterfaces: requests = [], SecurityGroupIds } = data;
  if (requests.length === 0) return [{ DeviceIndex: 0, Groups: SecurityGroupIds }];
  if (SecurityGroupIds?.length) {
    unsupported('Network interfaces and instance-level security groups may not be specified on the same request.');
  }
  for (const request of requests) checkInterface(type, request);

  const places = requests.map(({ NetworkCardIndex = 0, DeviceIndex = 0 }) => `${NetworkCardIndex} ${DeviceIndex}`);
  const efaCards = requests.filter(isEfa).map(({ NetworkCardIndex = 0 }) => NetworkCardIndex);
  const maxEfas = type.NetworkInfo.EfaInfo?.MaximumEfaInterfaces ?? 0;
  if (!requests.some(isPrimary)) unsupported('An interface with device index 0 on network card 0 is required.');
  if (new Set(places).size < places.length) unsupported('Each network interface needs a device index of its own.');
  if (new Set(efaCards).size < efaCards.length) unsupported('A network card takes only one EFA.');
  if (efaCards.length > maxEfas) unsupported(`${type.InstanceType} takes at most ${maxEfas} EFAs.`);
  if (requests.length > 1 && requests.some(({ AssociatePublicIpAddress }) => AssociatePublicIpAddress)) {
    unsupported('The associatePublicIPAddress parameter cannot be specified with multiple network interfaces.');
  }
  return requests;
}
