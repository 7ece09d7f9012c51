import { collecting, Field } from '../../input/field.ts';
import { type Input, type InputOptions, minorVersionOf } from '../../input/group.ts';
import { nodeOf, type SourceNode } from '../../input/source-node.ts';
import { Draft, inputOf, otherFields } from '../draft.ts';
import { applyTable, converted, copied, only, putAll, readLater, type Table, text } from '../mapping.ts';
import { chooseZones, noteDifferences, shareMetadataOptions } from './defaults.ts';
import { DEFAULTS, defaultPoolFields, poolFields } from './pools.ts';

/** Variables that bear on every pool. */
export const sharedFields: Table = {
  prefix: converted('`cluster.name`, as `PREFIX-eks`', (field, draft) =>
    draft.set('cluster.name', `${field.text()}-eks`, field),
  ),
  location: text('cluster.region'),
  tags: converted('`tags`, over `project_name: viya`', (field, draft) => {
    putAll(draft, 'tags', new Field(field.file, field.path, nodeOf(DEFAULTS.tags, field.node.line)));
    putAll(draft, 'tags', field);
  }),
  autoscaling_enabled: converted(
    '`autoscaler.enabled`; when on, a pool with minimum 0 starts with one node',
    (field, draft) => {
      if (!field.flag()) draft.set('autoscaler.enabled', false, field);
    },
  ),
  subnet_ids: converted('`network.subnets`, from the `private` list', (field, draft) => {
    for (const item of field.get('private')?.items() ?? []) draft.append('network.subnets', item.text(), item);
  }),
  subnet_azs: readLater('`zones`, from the `private` list, unless subnets are named'),
  workers_security_group_id: converted("`network.securityGroups`, in place of the cluster's", (field, draft) => {
    draft.append('network.securityGroups', field.text(), field);
    draft.set('network.clusterSecurityGroup', false, field);
  }),
  workers_iam_role_arn: text('iam.role'),
  workers_iam_role_name: text('iam.role'),
  enable_ebs_encryption: copied('volumes.root.encrypted', (field) => field.flag()),
  fips_enabled: only(false, 'choose a FIPS image in the request, such as Bottlerocket with `edition: fips`.'),
  create_default_nodepool: readLater('When false, there is no group `default`'),
  node_pools: readLater('One managed group for each pool'),
};

const isAboutDefaultPool = (key: string): boolean =>
  /node_?pool/.test(key) && !(key in sharedFields) && key !== 'cluster_node_pool_mode';

export const isViya = (document: Field): boolean =>
  document
    .entries()
    .some(([key]) => ['prefix', 'location', 'node_pools'].includes(key) || key.startsWith('default_nodepool_'));

function withEntries(document: Field, entries: [string, SourceNode][]): Field {
  return new Field(document.file, document.path, { kind: 'map', entries: new Map(entries), line: document.node.line });
}

const picked = (variables: Field, wanted: (key: string) => boolean): Field =>
  withEntries(
    variables,
    variables.entries().flatMap(([key, { node }]) => (wanted(key) ? [[key, node] as [string, SourceNode]] : [])),
  );

function convertPool(name: string, pool: Field, table: Table, variables: Field, options: InputOptions): Draft {
  const draft = new Draft(pool, variables, options);
  draft.set('name', name, pool);
  applyTable(
    sharedFields,
    picked(variables, (key) => Object.hasOwn(sharedFields, key)),
    draft,
  );
  collecting(draft.problems, () => applyTable(table, pool, draft));
  const startsWithOne =
    draft.get('size.min') === 0 && draft.get('size.max') !== 0 && draft.get('autoscaler.enabled') !== false;
  if (startsWithOne) draft.fill('size.desired', 1, pool.get('min_nodes'));
  for (const later of [chooseZones, shareMetadataOptions, noteDifferences])
    collecting(draft.problems, () => later(draft));
  return draft;
}

export function importViya(document: Field, options: InputOptions): Input {
  if (!document.get('prefix') && !options.cluster) {
    throw document.refusal(
      'MissingField',
      'There is no prefix to name the cluster by. Set it, or pass --cluster NAME.',
    );
  }
  const defaults = Object.entries(DEFAULTS).filter(([key]) => !document.get(key));
  const variables = withEntries(document, [
    ...document.entries().map(([key, { node }]): [string, SourceNode] => [key, node]),
    ...defaults.map(([key, value]): [string, SourceNode] => [key, nodeOf(value, document.node.line)]),
  ]);

  const pools = variables.get('node_pools')?.entries() ?? [];
  const drafts = pools.map(([name, pool]) => convertPool(name, pool, poolFields, variables, options));
  // A pool of that name takes the default pool's place, as it does in Terraform's merge.
  if (variables.get('create_default_nodepool')?.flag() !== false && !variables.get('node_pools', 'default')) {
    drafts.unshift(
      convertPool('default', picked(variables, isAboutDefaultPool), defaultPoolFields, variables, options),
    );
  }
  const read = document
    .entries()
    .map(([key]) => key)
    .filter((key) => key in sharedFields || isAboutDefaultPool(key));
  return inputOf(drafts, document, otherFields(document, read), () => ({
    version: minorVersionOf(document.get('kubernetes_version')),
    authenticationMode: document.get('authentication_mode')?.text(),
  }));
}
