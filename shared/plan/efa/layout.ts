import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { Spec } from '../../spec/request/node-group.ts';
import { vcpusOf } from '../machines/hardware.ts';
import { type Card, commonCards } from './cards.ts';

export interface Slot {
  card: number;
  device: number;
  type: 'interface' | 'efa' | 'efa-only';
}

type Layout = Exclude<Spec['efa'], boolean>['layout'];

const slotsOn = (card: Card, ...types: Slot['type'][]): Slot[] =>
  types.map((type, device) => ({ card: card.index, device, type }));

function primaryCard(card: Card, layout: Layout, alone: boolean): Slot[] {
  if (!card.takesEfa) return slotsOn(card, 'interface');
  // On a lone card, `efa-only` would save no address and would cost the pods an interface.
  if (layout === 'plain' || alone || card.slots < 2) return slotsOn(card, 'efa');
  return slotsOn(card, 'interface', 'efa-only');
}

function otherCard(card: Card, layout: Layout): Slot[] {
  if (layout === 'fewest-addresses' || !card.takesIp) return card.takesEfa ? slotsOn(card, 'efa-only') : [];
  if (layout === 'plain')
    return card.takesEfa ? [{ card: card.index, device: card.slots > 1 ? 1 : 0, type: 'efa' }] : [];
  if (!card.takesEfa) return slotsOn(card, 'interface');
  return card.slots > 1 ? slotsOn(card, 'efa-only', 'interface') : slotsOn(card, 'efa');
}

/** The interfaces of a node, the primary first. */
export function interfaceLayout(efa: Spec['efa'], types: InstanceTypeInfo[]): Slot[] {
  const [first, ...others] = efa ? commonCards(types) : [];
  if (!efa || !first) return [{ card: 0, device: 0, type: 'interface' }];
  const layout = efa === true ? 'fewest-addresses' : efa.layout;
  return [...primaryCard(first, layout, others.length === 0), ...others.flatMap((card) => otherCard(card, layout))];
}

export const efaCount = (slots: Slot[]): number => slots.filter(({ type }) => type !== 'interface').length;

export const addressCount = (slots: Slot[]): number => slots.filter(({ type }) => type !== 'efa-only').length;

/** One address of each interface on card 0 is its own, and two pods use the host's network. */
export function podsWithAddresses(type: InstanceTypeInfo, lostSlots = 0): number {
  const interfaces = (commonCards([type])[0]?.slots ?? 1) - lostSlots;
  return interfaces * ((type.NetworkInfo?.Ipv4AddressesPerInterface ?? 1) - 1) + 2;
}

const managedGroupCap = (type: InstanceTypeInfo): number => (vcpusOf(type) < 30 ? 110 : 250);

/** EKS and the images count every slot of card 0. Undefined where the layout leaves that figure right. */
export function maxPodsFor(slots: Pick<Slot, 'card' | 'type'>[], types: InstanceTypeInfo[]): number | undefined {
  const lost = slots.filter(({ card, type }) => card === 0 && type === 'efa-only').length;
  if (lost === 0) return undefined;
  return Math.min(...types.flatMap((type) => [podsWithAddresses(type, lost), managedGroupCap(type)]));
}
