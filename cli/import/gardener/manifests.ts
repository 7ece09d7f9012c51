import { collecting, type Field } from '../../input/field.ts';
import { type Input, type InputOptions, minorVersionOf } from '../../input/group.ts';
import { Draft, inputOf, otherFields } from '../draft.ts';
import { applyTable, type Table } from '../mapping.ts';
import { applyDefaults, completeKubelet } from './defaults.ts';
import { kubeletFields } from './kubelet.ts';
import { isForeign } from './other-clouds.ts';
import { poolFields, shootPoolFields, workerPoolFields } from './pool.ts';

function convertPool(pool: Field, table: Table, document: Field, options: InputOptions): Draft {
  const draft = new Draft(pool, document, options);
  const name = document.get('metadata', 'name');
  const region = document.get('spec', 'region');
  draft.set('cluster.name', name?.text() ?? '<cluster-name>', name ?? document);
  draft.set('cluster.region', region?.text(), region);
  // Only a self-managed group can surge and drain on Gardener's terms.
  draft.set('type', 'self-managed');
  collecting(draft.problems, () => applyTable({ ...table, ...poolFields }, pool, draft));
  applyDefaults(draft);
  if (pool.get('zones')?.items().length) draft.set('layout', 'per-zone', pool.get('zones'));
  else draft.set('placement.strategy', 'spread');
  if (isForeign(draft) && !options.region) {
    const message = `${region?.text() ?? 'The region'} is not an AWS region. Name one with --region, such as --region eu-west-1.`;
    draft.problems.push((region ?? pool).problem('NeedsMapping', message));
  }
  return draft;
}

const TOP_LEVEL = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];

export function importShoot(document: Field, options: InputOptions): Input {
  const spec = document.get('spec');
  const sharedKubelet = spec?.get('kubernetes', 'kubelet');
  const drafts = (spec?.get('provider', 'workers')?.items() ?? []).map((pool) => {
    const draft = convertPool(pool, shootPoolFields, document, options);
    // A pool's own kubelet settings take the place of the Shoot's as a whole.
    if (sharedKubelet && !pool.get('kubernetes', 'kubelet')) {
      applyTable(kubeletFields, sharedKubelet, draft);
      completeKubelet(draft);
    }
    return draft;
  });
  const outside = [
    ...otherFields(document, TOP_LEVEL),
    ...otherFields(spec?.get('provider'), ['type', 'workers']),
    ...otherFields(spec?.get('kubernetes'), ['kubelet']),
    ...otherFields(spec, ['provider', 'region', 'kubernetes']),
  ];
  return inputOf(drafts, document, outside, () => ({ version: minorVersionOf(spec?.get('kubernetes', 'version')) }));
}

export function importWorker(document: Field, options: InputOptions): Input {
  const spec = document.get('spec');
  const key = spec?.get('sshPublicKey');
  const drafts = (spec?.get('pools')?.items() ?? []).map((pool) => {
    const draft = convertPool(pool, workerPoolFields, document, options);
    draft.set('ssh.publicKey', key && Buffer.from(key.text(), 'base64').toString().trim(), key);
    return draft;
  });
  const outside = [
    ...otherFields(document, TOP_LEVEL),
    ...otherFields(spec, ['type', 'region', 'pools', 'sshPublicKey']),
  ];
  // A Worker does not say which version its control plane has, but no pool can be ahead of it.
  const versions = drafts.flatMap((draft) => (draft.get('image.kubernetesVersion') as string | undefined) ?? []);
  const version = versions.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
  return inputOf(drafts, document, outside, () => ({ version }));
}
