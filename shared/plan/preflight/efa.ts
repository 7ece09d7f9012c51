import { problem, warning } from '../../spec/problem.ts';
import { efaCount, interfaceLayout } from '../efa/layout.ts';
import { nameOf } from '../machines/hardware.ts';
import { interfaceCount } from '../template/interfaces.ts';
import { eachType, type Rule } from './rule.ts';

const typesHaveEfa: Rule = (draft) =>
  draft.spec.efa
    ? eachType(draft, 'EfaNotSupported', ({ NetworkInfo }) => {
        return (
          !NetworkInfo?.EfaSupported && 'has no EFA. Choose a type that has (often the largest size), or remove efa.'
        );
      })
    : [];

const oneLayoutServesAll: Rule = ({ spec, types, slots }) => {
  if (!spec.efa || types.length < 2 || !types.every(({ NetworkInfo }) => NetworkInfo?.EfaSupported)) return [];
  const shared = efaCount(slots);
  if (shared === 0) {
    const message = `${types.map(nameOf).join(' and ')} take EFA on different cards, so no layout fits all. Make a group for each.`;
    return [problem('EfaLayoutsDiffer', 'instanceTypes', message)];
  }
  return types.flatMap((type) => {
    const alone = efaCount(interfaceLayout(spec.efa, [type]));
    const message = `${nameOf(type)} gets ${shared} of its ${alone} EFAs, because one layout must fit every type. A group of its own gets all.`;
    return alone > shared ? [warning('EfaCardsUnused', 'instanceTypes', message)] : [];
  });
};

/** EFA traffic is not routed, so a group that spans zones would start and then fail in NCCL. */
const efaStaysInOneZone: Rule = ({ spec, site: { zones } }) => {
  if (!spec.efa || spec.layout === 'per-zone' || zones.length < 2) return [];
  const message = `EFA needs one zone, but ${zones.map(({ name }) => name).join(', ')} are listed. Keep one, or set layout: per-zone.`;
  return [problem('EfaSpansZones', 'zones', message)];
};

const publicAddressNeedsOneInterface: Rule = (draft) => {
  const interfaces = interfaceCount(draft);
  if (!draft.spec.network.publicIp || interfaces < 2) return [];
  const message = `EC2 gives no public address to an instance with ${interfaces} interfaces. Use a private subnet with NAT.`;
  return [problem('PublicIpNotPossible', 'network.publicIp', message)];
};

const typesHaveEnaExpress: Rule = (draft) =>
  draft.spec.network.enaExpress
    ? eachType(draft, 'EnaExpressNotSupported', ({ NetworkInfo }) => {
        return (
          !NetworkInfo?.EnaSrdSupported &&
          'has no ENA Express. Choose a larger or newer type, or remove network.enaExpress.'
        );
      })
    : [];

export const efaRules: Rule[] = [
  typesHaveEfa,
  oneLayoutServesAll,
  efaStaysInOneZone,
  publicAddressNeedsOneInterface,
  typesHaveEnaExpress,
];
