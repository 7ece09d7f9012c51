import { isDeepStrictEqual } from 'node:util';
import { parse, TomlError } from 'smol-toml';
import { documentProblems } from '../../kubelet/document-problems.ts';
import { readFlag } from '../../kubelet/flags.ts';
import { type KubeletSetting, kubeletSettingsIn, passThroughOf, registrationIn } from '../../kubelet/pass-through.ts';
import { INVALID } from '../../kubelet/values.ts';
import { type Problem, problem } from '../../problem.ts';
import { kubeletFlag } from '../boot.ts';
import { problemsOf } from '../checking/issues.ts';
import { isMapping } from '../checking/schema-walk.ts';
import { closest } from '../checking/suggestions.ts';
import { keyPath } from '../field-path.ts';
import { isSet, type Rule, repeats, required } from './rule.ts';

export const consumersTakeTheSettings: Rule = (spec) => passThroughOf(spec).flatMap(documentProblems);

/** A rule and not the schema, which stored requests with looser flags still have to pass. */
export const nodeConfigFlagsAreSingle: Rule = ({ userData }) =>
  (userData.nodeConfig?.kubelet?.flags ?? []).flatMap((flag, index) => {
    const { error } = kubeletFlag.safeParse(flag, { reportInput: true });
    return problemsOf(error?.issues ?? [], ['userData', 'nodeConfig', 'kubelet', 'flags', index]);
  });

const OWNED_FLAGS = new Map([
  ['node-labels', 'labels'],
  ['register-with-taints', 'taints'],
  ['max-pods', 'kubelet.maxPods'],
]);

/** The plan would not know of what these set. Labels add up, so a NodeConfig may bring some, as AWS's examples do. */
export const flagsLeaveFieldsAlone: Rule = (spec) => {
  const flags = [
    ...(spec.kubelet.flags ?? []).map((flag, index) => ({ ...readFlag(flag), path: `kubelet.flags[${index}]` })),
    ...(spec.userData.nodeConfig?.kubelet?.flags ?? [])
      .map((flag, index) => ({ ...readFlag(flag), path: `userData.nodeConfig.kubelet.flags[${index}]` }))
      .filter(({ name }) => name !== 'node-labels'),
  ].filter(Boolean);
  const taintFields = passThroughOf(spec)
    .flatMap(kubeletSettingsIn)
    .filter(({ field, value }) => field === 'registerWithTaints' && isSet(value));
  return [
    ...flags.flatMap(({ name, path }) =>
      OWNED_FLAGS.has(name)
        ? [problem('InvalidKubeletFlag', path, `Use ${OWNED_FLAGS.get(name)} in place of --${name}.`)]
        : [],
    ),
    ...repeats(flags, ({ name }) => name).map((index) =>
      problem('DuplicateEntry', flags[index]?.path ?? '', 'This flag is given twice. Join its values with commas.'),
    ),
    ...taintFields.map(({ path }) => problem(INVALID, path, 'Use taints in place of registerWithTaints.')),
  ];
};

/** Whether merging `winner` over `loser` would lose something of `loser`. */
function overwrites(winner: unknown, loser: unknown, replacesMap: boolean): boolean {
  if (!isMapping(winner) || !isMapping(loser))
    return !isDeepStrictEqual([winner].flat().map(String), [loser].flat().map(String));
  return Object.keys(loser).some((key) => (key in winner ? overwrites(winner[key], loser[key], false) : replacesMap));
}

const MERGED_FROM_FLAGS = ['featureGates', 'authentication', 'authorization', 'logging'];

export const replacesMap = ({ isFlag, field }: KubeletSetting): boolean =>
  Boolean(isFlag) && !MERGED_FROM_FLAGS.includes(field);

export const outranks = (winner: KubeletSetting, loser: KubeletSetting): boolean =>
  winner.field === loser.field && overwrites(winner.value, loser.value, replacesMap(winner));

/** One of the two would be lost in silence. */
export const settingsAgree: Rule = (spec) => {
  const documents = passThroughOf(spec);
  const settings = documents.flatMap(kubeletSettingsIn).filter(({ field }) => field !== 'maxPods');
  const ranked = [...settings.filter(({ isFlag }) => !isFlag), ...settings.filter(({ isFlag }) => isFlag)];
  const conflict = (path: string, other: string): Problem =>
    problem('ConflictingFields', path, `${path} would overwrite ${other}. Keep one.`);
  const { labels, taints } = registrationIn(documents);
  return [
    ...ranked.flatMap((winner, index) => {
      const loser = ranked.slice(0, index).find((earlier) => !earlier.isFlag && outranks(winner, earlier));
      return loser ? [conflict(winner.path, loser.path)] : [];
    }),
    ...labels
      .filter(({ key, value }) => Object.hasOwn(spec.labels, key) && spec.labels[key] !== value)
      .map(({ key, path }) => conflict(path, keyPath('labels', key))),
    ...taints
      .filter(({ key }) => spec.taints.some((own) => own.key === key))
      .map(({ path }) => conflict(path, 'the entry of taints with that key')),
  ];
};

function tomlProblems(config: string | undefined, path: string): Problem[] {
  try {
    parse(config ?? '');
    return [];
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return [problem(INVALID, path, `This is not TOML, so nodeadm would stop. See its line ${error.line}.`)];
  }
}

const NODEADM_GATES = ['InstanceIdNodeName', 'FastImagePull'];
const EXPRESSION_WORDS = ['default_enis', 'ips_per_eni', 'max_pods', 'true', 'false', 'in'];

/** nodeadm skips a gate that it does not know, and an expression that it cannot work out. */
export const nodeadmTakesTheNodeConfig: Rule = ({ userData: { nodeConfig = {} } }) => {
  const at = 'userData.nodeConfig';
  const slips = Object.keys(nodeConfig.featureGates ?? {}).flatMap((gate) => {
    const meant = NODEADM_GATES.includes(gate) ? undefined : closest(gate, NODEADM_GATES);
    return meant ? [problem('UnknownField', keyPath(`${at}.featureGates`, gate), `Did you mean ${meant}?`)] : [];
  });
  const variables = nodeConfig.kubelet?.maxPodsExpression?.match(/\b[A-Za-z_]\w*\b(?!\s*\()/g) ?? [];
  const message = 'The expression may use only default_enis, ips_per_eni and max_pods.';
  return [
    ...slips,
    ...(variables.every((name) => EXPRESSION_WORDS.includes(name))
      ? []
      : [problem(INVALID, `${at}.kubelet.maxPodsExpression`, message)]),
    ...tomlProblems(nodeConfig.containerd?.config, `${at}.containerd.config`),
    ...(nodeConfig.cluster?.enableOutpost ? required(`${at}.cluster.id`, nodeConfig.cluster.id, 'on an Outpost.') : []),
  ];
};
