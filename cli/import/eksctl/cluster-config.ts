import { collecting, type Field } from '../../input/field.ts';
import type { Input, InputOptions } from '../../input/group.ts';
import { Draft, inputOf, otherFields } from '../draft.ts';
import { applyTable, putAll, unknownField } from '../mapping.ts';
import { fillAccount } from './account.ts';
import { outlineOf } from './cluster.ts';
import { applyDefaults } from './defaults.ts';
import { addDevicePlugins } from './device-plugins.ts';
import { noteDifferences } from './differences.ts';
import { commonFields, managedFields, OUTPOSTS, selfManagedFields } from './fields.ts';
import { liftKubeletSettings } from './kubelet.ts';
import { chooseSecurityGroups } from './security-groups.ts';
import { respelled } from './spelling.ts';
import { chooseSubnets } from './subnets.ts';

const LISTS = {
  nodeGroups: { type: 'self-managed', table: { ...commonFields, ...selfManagedFields } },
  managedNodeGroups: { type: 'managed', table: { ...commonFields, ...managedFields } },
};

function convertGroup(written: Field, document: Field, options: InputOptions, list: keyof typeof LISTS): Draft {
  const group = respelled(written, LISTS[list].table);
  const draft = new Draft(group, document, options);
  const step = (run: () => void): unknown => collecting(draft.problems, run);
  for (const [key, flag] of Object.entries({ name: options.cluster, region: options.region })) {
    const field = document.get('metadata', key);
    step(() => draft.set(`cluster.${key}`, flag ?? field?.text(), field ?? document.get('metadata')));
  }
  draft.set('type', LISTS[list].type);
  step(() => putAll(draft, 'tags', document.get('metadata', 'tags')));
  step(() => applyTable(LISTS[list].table, group, draft));
  for (const later of [
    chooseSubnets,
    chooseSecurityGroups,
    liftKubeletSettings,
    applyDefaults,
    addDevicePlugins,
    noteDifferences,
  ]) {
    step(() => later(draft));
  }
  const outpost = document.get('outpost');
  if (outpost) draft.problems.push(outpost.problem('UnsupportedField', `This cannot be carried over: ${OUTPOSTS}`));
  return draft;
}

export function importEksctl(document: Field, options: InputOptions): Input {
  const names = Object.keys(LISTS) as (keyof typeof LISTS)[];
  // A misspelt list would otherwise pass for a setting of the cluster, and its groups would vanish.
  const misspelt = document.entries().find(([key]) => /node.?group/i.test(key) && !(key in LISTS));
  if (misspelt) throw unknownField(misspelt[1], misspelt[0], names);

  const drafts = document.entries().flatMap(([key]) => {
    const list = names.find((name) => name === key);
    return list ? (document.get(list)?.items() ?? []).map((group) => convertGroup(group, document, options, list)) : [];
  });
  fillAccount(drafts);
  const outside = [
    ...otherFields(document.get('metadata'), ['name', 'region', 'tags']),
    ...otherFields(document.get('vpc'), ['subnets', 'sharedNodeSecurityGroup']),
    ...otherFields(document, ['apiVersion', 'kind', 'metadata', 'vpc', 'availabilityZones', 'outpost', ...names]),
  ];
  return inputOf(drafts, document, outside, () => outlineOf(document));
}
