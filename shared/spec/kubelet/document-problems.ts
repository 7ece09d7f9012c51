import { toDotPath } from 'zod/v4/core';
import { bottlerocketSettings } from '../bottlerocket/settings.ts';
import { type Problem, problem } from '../problem.ts';
import { foreignProblems, type Keys } from '../request/checking/foreign-settings.ts';
import { closest } from '../request/checking/suggestions.ts';
import { labels } from '../request/labels.ts';
import { kubeletMaySet } from '../request/rules/labels.ts';
import { kubeletConfiguration } from './configuration.ts';
import { readFlag, valueOfFlag } from './flags.ts';
import { mappingAt, type PassThrough, registrationIn } from './pass-through.ts';
import { INVALID } from './values.ts';

const ONE_NAME = 'Every node would take this name, and EKS lets a node register only under its own.';
const ONE_ID = 'Every node would take this id, by which nodeyard and the autoscaler tell their instances apart.';
const NO_NODE = 'kubelet would never register a node.';

type Ban = [isBanned: (value: unknown) => boolean, why: string];
const always = (): boolean => true;

/** Settings that a whole group cannot share, or with which no node joins. By field, flag or Bottlerocket's name. */
const BANS: Record<string, Ban> = {
  'hostname-override': [always, ONE_NAME],
  'provider-id': [always, ONE_ID],
  providerID: [Boolean, ONE_ID],
  'node-ip': [(value) => !/^(0\.0\.0\.0|::)$/.test(`${value}`), 'Every node would take this address.'],
  registerNode: [(value) => value === false, NO_NODE],
  runOnce: [(value) => value === true, NO_NODE],
  'standalone-mode': [(value) => value === true, NO_NODE],
  settings: [always, 'This document is already the content of settings.'],
};

function banned(name: string, value: unknown, keys: Keys): Problem[] {
  const [isBanned, why] = Object.hasOwn(BANS, name) ? (BANS[name] ?? []) : [];
  return isBanned?.(value) ? [problem(INVALID, toDotPath(keys), `${why} Remove it.`)] : [];
}

const bannedIn = (mapping: Record<string, unknown>, at: Keys): Problem[] =>
  Object.entries(mapping).flatMap(([name, value]) => banned(name, value, [...at, name]));

function flagProblems(written: string, at: Keys): Problem[] {
  const flag = readFlag(written);
  const read = valueOfFlag(flag);
  const bans = banned(read?.keys?.[0] ?? flag.name, read?.value ?? flag.text, at);
  if (!read || bans.length > 0) return bans;
  const refuse = (message: string): Problem => problem('InvalidKubeletFlag', toDotPath(at), message);
  if (read.value === undefined) return [refuse(`--${flag.name} needs a value, as in --${flag.name}=value.`)];
  return foreignProblems(read.schema, read.value, at).map(({ message }) =>
    refuse(`kubelet would not start with this --${flag.name}. ${message}`),
  );
}

function labelProblems(document: PassThrough): Problem[] {
  return registrationIn([document]).labels.flatMap(({ key, value, path }) => {
    if (document.kind === 'flags' && !labels.safeParse({ [key]: value }).success) {
      return [problem('InvalidLabel', path, 'This holds a label that Kubernetes does not take. Move it to labels.')];
    }
    const message = `kubelet refuses to start with the label ${key}, whose prefix belongs to Kubernetes. Use a prefix of your own.`;
    return kubeletMaySet(key) ? [] : [problem('ReservedLabel', path, message)];
  });
}

const STOCK_CONTAINERS = ['admin', 'control'];

/** Any name is taken as a new container, which then fails the boot for want of a source. */
const misspeltContainers = (settings: Record<string, unknown>, at: Keys): Problem[] =>
  Object.entries(mappingAt(settings, 'host-containers')).flatMap(([name, container]) => {
    const isComplete = STOCK_CONTAINERS.includes(name) || 'source' in mappingAt(container);
    const meant = isComplete ? undefined : closest(name, STOCK_CONTAINERS);
    const path = toDotPath([...at, 'host-containers', name]);
    return meant ? [problem('UnknownField', path, `This container has no source. Did you mean ${meant}?`)] : [];
  });

/** What is wrong with a document on every image and in every version. */
export function documentProblems(document: PassThrough): Problem[] {
  const { kind, content, at } = document;
  if (Object.keys(content).length === 0) return [];
  if (kind === 'flags') {
    return [...content.flatMap((flag, index) => flagProblems(flag, [...at, index])), ...labelProblems(document)];
  }
  if (kind === 'config') return [...foreignProblems(kubeletConfiguration, content, at), ...bannedIn(content, at)];
  return [
    ...foreignProblems(bottlerocketSettings, content, at),
    ...misspeltContainers(content, at),
    ...bannedIn(content, at),
    ...bannedIn(mappingAt(content, 'kubernetes'), [...at, 'kubernetes']),
    ...labelProblems(document),
  ];
}
