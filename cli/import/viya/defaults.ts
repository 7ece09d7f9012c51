import { zonesOf } from '../../../sandbox/aws/zones.ts';
import { counted } from '../../../shared/spec/counted.ts';
import { region } from '../../../shared/spec/request/names.ts';
import type { Draft } from '../draft.ts';

/** Which letters a region has is the same in nearly every account. */
const firstZonesOf = (name: string, count: number): string[] =>
  zonesOf('000000000000', name)
    .flatMap(({ ZoneName, ZoneType }) => (ZoneType === 'availability-zone' ? [ZoneName] : []))
    .slice(0, count);

/** Nodes go in the private subnets alone. There is one for each private range, by default one, each in the next zone. */
export function chooseZones(draft: Draft): void {
  const { document, options } = draft;
  if (draft.get('network.subnets')) return;
  const count = document.get('subnets', 'private')?.items().length || 1;
  const listed = document.get('subnet_azs', 'private')?.items() ?? [];
  for (const item of listed.slice(0, count)) draft.append('zones', item.text(), item);
  const { data: place } = region.safeParse(options.region ?? draft.get('cluster.region'));
  if (listed.length > 0 || !place) return;

  const zones = firstZonesOf(place, count);
  const from = document.get('location') ?? document;
  for (const zone of zones) draft.append('zones', zone, from);
  draft.zonesFrom = 'default';
  const message = `viya4-iac-aws puts all nodes in ${counted(count, 'zone')}, taken to be ${zones.join(', ')}. To say otherwise, set subnet_azs or subnet_ids.`;
  draft.note(from, 'Rewritten', message);
}

const METADATA_FIELDS = {
  metadata_http_endpoint: 'metadata.endpoint',
  metadata_http_tokens: 'metadata.tokens',
  metadata_http_put_response_hop_limit: 'metadata.hopLimit',
};

/** viya4-iac-aws gives every pool the default pool's metadata options, and passes over the pool's own. */
export function shareMetadataOptions(draft: Draft): void {
  for (const [key, path] of Object.entries(METADATA_FIELDS)) {
    const shared = draft.document.get(`default_nodepool_${key}`);
    const own = draft.group.get(key);
    if (!shared) continue;
    draft.fill(path, path === 'metadata.hopLimit' ? shared.number() : shared.text(), shared);
    if (own && own.text() !== shared.text()) {
      draft.note(
        own,
        'DefaultDiffers',
        `viya4-iac-aws would use ${shared.path} for ${own.path}; nodeyard takes the pool's own.`,
      );
    }
  }
}

export function noteDifferences(draft: Draft): void {
  const { document } = draft;
  const note = (message: string): void => draft.note(document, 'DefaultDiffers', message);
  note(
    'viya4-iac-aws turns on detailed monitoring and updates a third of a pool at once; nodeyard does neither. To keep them, set detailedMonitoring and update.maxUnavailable.',
  );
  if (document.get('workers_security_group_id')) return;
  note(
    'viya4-iac-aws gives nodes its security group PREFIX-eks_worker_sg, which its storage and its other nodes admit. Put its id in workers_security_group_id.',
  );
}
