import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundling.ts';

const filesIn = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => `${folder}/${name}`);

const textOf = (file: string) => readFileSync(join(ROOT, file), 'utf8');

function importsOf(file: string) {
  const statements = textOf(file).matchAll(/^(?:import|export)( type)?\s[^;'=]*'([^']+)';|\bimport\(['`]([^'`]+)/gm);
  return [...statements].map(([, type, stated, onUse]) => {
    const name = (stated ?? onUse) as string;
    const target = name.startsWith('.') ? relative(ROOT, join(ROOT, dirname(file), name)) : `package:${name}`;
    return { file, target, isTypeOnly: Boolean(type) };
  });
}

const importsIn = (folder: string) => filesIn(folder).flatMap(importsOf);
const isUnder = (path: string, folders: string[]) => folders.some((folder) => path.startsWith(`${folder}/`));
const isPackage = (target: string) => target.startsWith('package:');

const PIPELINE = [
  'access',
  'adoption',
  'capacity',
  'cost',
  'doctor',
  'events',
  'fleet',
  'group',
  'health',
  'nodes',
  'patching',
  'runs',
  'sweep',
  'tasks',
  'vending',
];

/** Besides `spec` and itself. Types may come from anywhere in shared/. */
const MAY_USE = {
  spec: [],
  plan: [],
  aws: ['plan'],
  kube: ['aws'],
  store: ['aws'],
  resources: ['aws', 'kube', 'plan'],
  ...Object.fromEntries(PIPELINE.map((layer) => [layer, [...PIPELINE, 'resources', 'aws', 'kube', 'plan', 'store']])),
};

describe('imports run one way', () => {
  test.each(Object.entries(MAY_USE))('shared/%s uses only %j', (layer, below) => {
    const allowed = [layer, 'spec', ...below].map((name) => `shared/${name}`);
    const imports = importsIn(`shared/${layer}`).filter(({ target, isTypeOnly }) => !isPackage(target) && !isTypeOnly);

    expect(imports.length).toBeGreaterThan(0);
    expect(imports.filter(({ target }) => !isUnder(target, allowed))).toEqual([]);
  });

  test('every folder of shared/ has a place in that order', () => {
    expect(readdirSync(join(ROOT, 'shared')).sort()).toEqual(Object.keys(MAY_USE).sort());
  });

  test('the planner takes only types from the SDK, and does no I/O', () => {
    const effects = /^package:(@aws-sdk|node:(fs|http|net|child_process))/;

    expect(importsIn('shared/plan').filter(({ target, isTypeOnly }) => effects.test(target) && !isTypeOnly)).toEqual(
      [],
    );
  });

  test('what is deployed imports nothing that is not', () => {
    const outside = (folder: string, allowed: string[]) =>
      importsIn(folder).filter(({ target }) => !isPackage(target) && !isUnder(target, allowed));

    expect([...outside('shared', ['shared']), ...outside('functions', ['functions', 'shared'])]).toEqual([]);
  });

  test('what is deployed does not know that it can be simulated', () => {
    // With a capital, the word is part of Lambda's name for a time-out.
    const knows = (file: string) => /[Ss]imulat|\bsandbox\b/.test(textOf(file));

    expect([...filesIn('shared'), ...filesIn('functions')].filter(knows)).toEqual([]);
  });

  test.each(['sandbox/aws', 'sandbox/kube'])('%s cannot agree with the product by construction', (folder) => {
    expect(importsIn(folder).filter(({ target }) => isUnder(target, ['shared', 'functions', 'cli']))).toEqual([]);
  });

  test('the command line reaches the pipeline through its API alone', () => {
    const inner = ['functions', ...[...PIPELINE, 'resources', 'store'].map((layer) => `shared/${layer}`)];

    expect(importsIn('cli').filter(({ target }) => isUnder(target, inner))).toEqual([]);
  });
});
