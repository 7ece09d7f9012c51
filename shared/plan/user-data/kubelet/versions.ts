import { toDotPath } from 'zod/v4/core';
import { bottlerocketSettings } from '../../../spec/bottlerocket/settings.ts';
import { FIELD_SINCE, kubeletConfiguration, NEWEST_LISTED_MINOR } from '../../../spec/kubelet/configuration.ts';
import { readFlag } from '../../../spec/kubelet/flags.ts';
import { kubeletSettingsIn, mappingAt, type PassThrough } from '../../../spec/kubelet/pass-through.ts';
import { standingOf } from '../../../spec/kubelet/releases.ts';
import { INVALID } from '../../../spec/kubelet/values.ts';
import { type Problem, problem, warning } from '../../../spec/problem.ts';
import { strangersIn } from '../../../spec/request/checking/foreign-settings.ts';
import type { ImageFamily } from '../../../spec/request/machine.ts';

const WINDOWS_FLAGS = ['windows-service', 'windows-priorityclass'];

const uncheckable = (path: string, what: string, outcome: string): Problem =>
  warning('SettingNotKnown', path, `nodeyard does not know ${what}. ${outcome}`);

function nameProblems(kind: 'flag' | 'gate', name: string, path: string, minor: number): Problem[] {
  const { is, why = 'Remove it.' } = standingOf(kind, name, minor);
  const what = kind === 'flag' ? `the flag --${name}` : `the feature gate ${name}`;
  if (is === 'known') return [];
  if (is === 'unsure') return [uncheckable(path, what, `If kubelet 1.${minor} does not either, it will not start.`)];
  const code = kind === 'flag' ? 'InvalidKubeletFlag' : INVALID;
  return [problem(code, path, `kubelet 1.${minor} does not start with ${what}. ${why}`)];
}

function gateProblems(gates: unknown, path: string, minor: number): Problem[] {
  return Object.entries(mappingAt(gates)).flatMap(([gate, value]) => {
    const { lockedTo = value } = standingOf('gate', gate, minor);
    const message = `The feature gate ${gate} is locked to ${lockedTo} in kubelet 1.${minor}. Remove it.`;
    if (value === null) return [];
    return lockedTo === value ? nameProblems('gate', gate, path, minor) : [problem(INVALID, path, message)];
  });
}

function unknownNames({ kind, content, at }: PassThrough, minor: number, family: ImageFamily): Problem[] {
  if (kind === 'flags') {
    return content.map(readFlag).flatMap(({ name }, index) => {
      if (family === 'windows' && WINDOWS_FLAGS.includes(name)) return [];
      return nameProblems('flag', name, toDotPath([...at, index]), minor);
    });
  }
  const strangers = strangersIn(kind === 'config' ? kubeletConfiguration : bottlerocketSettings, content, at);
  // A slip has been refused with the request.
  return strangers.flatMap(({ keys, meant }) => {
    const path = toDotPath(keys);
    if (meant) return [];
    if (kind === 'bottlerocket')
      return uncheckable(path, 'this setting', 'If Bottlerocket does not either, it will not boot.');
    if (minor > NEWEST_LISTED_MINOR)
      return uncheckable(path, 'this field', 'kubelet skips a field that it does not know.');
    return problem('UnknownField', path, `kubelet 1.${minor} has no such field. Remove it.`);
  });
}

/** The names in a document that this version of its reader does not have. */
export function versionProblems(document: PassThrough, minor: number, family: ImageFamily): Problem[] {
  const ofFields = kubeletSettingsIn(document).flatMap(({ field, value, path }) => {
    if (field === 'featureGates') return gateProblems(value, path, minor);
    const since = Object.hasOwn(FIELD_SINCE, field) ? FIELD_SINCE[field] : undefined;
    const message = `${field} came in kubelet 1.${since}, and these nodes run 1.${minor}. Remove it.`;
    return since && minor < since && document.kind !== 'flags' ? [problem('FieldHasNoEffect', path, message)] : [];
  });
  return [...unknownNames(document, minor, family), ...ofFields];
}
