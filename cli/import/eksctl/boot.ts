import { Field } from '../../input/field.ts';
import { readYaml } from '../../input/yaml-reader.ts';
import type { Draft } from '../draft.ts';
import { converted, copied, flag, json, list, nested, type Table, unsupported } from '../mapping.ts';
import { refuseEksctlFiles, withoutHelper } from './bootstrap-helper.ts';

type Image = { family: string; edition?: string };

const windows = (['2019', '2022', '2025'] as const).flatMap((year) =>
  ['Core', 'Full'].map((kind) => [
    `WindowsServer${year}${kind}Container`,
    { family: 'windows', edition: `${year}-${kind.toLowerCase()}` },
  ]),
);
const ubuntu = ['18', '20', '22', '24', '26'].flatMap((year) => [
  [`Ubuntu${year}04`, { family: 'ubuntu', edition: `${year}.04` }],
  [`UbuntuPro${year}04`, { family: 'ubuntu', edition: `${year}.04-pro` }],
]);

const FAMILIES: Record<string, Image> = {
  AmazonLinux2023: { family: 'al2023' },
  AmazonLinux2: { family: 'al2' },
  Bottlerocket: { family: 'bottlerocket' },
  BottlerocketFips: { family: 'bottlerocket', edition: 'fips' },
  ...Object.fromEntries([...ubuntu, ...windows]),
};

const NODE_CONFIG = /\bkind"?:\s*["']?NodeConfig\b/;

function nodeConfigOf(field: Field): unknown {
  let documents: Field[];
  try {
    documents = [...readYaml(field.file, field.text())].map((node) => new Field(field.file, field.path, node));
  } catch (error) {
    throw field.refusal('InvalidField', `The NodeConfig cannot be read. ${(error as Error).message}`);
  }
  const spec = documents[0]?.get('spec');
  if (!spec || documents.length > 1) throw unsupported(field, 'it must be one NodeConfig with a spec.');
  return spec.plain();
}

function overrideBootstrap(field: Field, draft: Draft): void {
  const script = field.text();
  if (NODE_CONFIG.test(script) && !script.startsWith('#!')) {
    draft.set('userData.nodeConfig', nodeConfigOf(field), field);
    return;
  }
  // Files from the time when AL2 was eksctl's default name no family, and only AL2 has this script.
  if (script.includes('/etc/eks/bootstrap.sh')) draft.fill('image.family', 'al2', field);
  draft.set('userData.bootstrap', withoutHelper(field, draft) || undefined, field);
}

const ENDS_ITS_SHELL = /\bexit\b|\bset +-[a-z]*e/;

/** eksctl gives each command a shell of its own. In a request they share one, unless they start with `#!`. */
function commandOf(item: Field, draft: Draft): string {
  const command = item.text();
  refuseEksctlFiles(item, command);
  const needsOwnShell = draft.get('image.family') !== 'windows' && ENDS_ITS_SHELL.test(command);
  return needsOwnShell && !command.startsWith('#!') ? `#!/bin/bash\n${command}` : command;
}

export const bootFields: Table = {
  ami: converted(
    '`image.id` or `image.ssmParameter`; `auto`, `auto-ssm` and `static` mean the stock image',
    (field, draft) => {
      const ami = field.text();
      if (ami.startsWith('resolve:ssm:')) draft.set('image.ssmParameter', ami.slice('resolve:ssm:'.length), field);
      else if (!['', 'auto', 'auto-ssm', 'static'].includes(ami)) draft.set('image.id', ami, field);
    },
  ),
  amiFamily: converted('`image.family` and `image.edition`', (field, draft) => {
    const { family, edition } = field.choice(FAMILIES);
    draft.set('image.family', family, field);
    // An edition picks among stock images, so it says nothing about a custom one.
    if (!draft.get('image.id') && !draft.get('image.ssmParameter')) draft.set('image.edition', edition, field);
  }),
  maxPodsPerNode: copied('kubelet.maxPods', (field) => field.number() || undefined),
  preBootstrapCommands: list('userData.before', commandOf),
  overrideBootstrapCommand: converted(
    '`userData.nodeConfig` for a NodeConfig, else `userData.bootstrap`',
    overrideBootstrap,
  ),
  bottlerocket: nested({
    settings: json('userData.bottlerocket'),
    enableAdminContainer: flag('userData.bottlerocket.host-containers.admin.enabled'),
  }),
};
