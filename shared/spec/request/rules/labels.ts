import { type Problem, problem } from '../../problem.ts';
import { keyPath } from '../field-path.ts';
import { type Rule, repeats } from './rule.ts';

const MOST_ENTRIES = 50;
const LONGEST_EKS_KEY = 63;

const KUBERNETES_PREFIX = /^([^/]+\.)?(kubernetes|k8s)\.io\//;
const EKS_RESERVED = /^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//;

const KUBELET_MAY_SET = [
  /^([^/]+\.)?(node|kubelet)\.kubernetes\.io\//,
  /^kubernetes\.io\/(arch|os|hostname)$/,
  /^beta\.kubernetes\.io\/(arch|os|instance-type)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$/,
];

export const kubeletMaySet = (key: string): boolean =>
  !KUBERNETES_PREFIX.test(key) || KUBELET_MAY_SET.some((pattern) => pattern.test(key));

function reserved(key: string, why: string): Problem {
  const example = key.replace(/^.*\//, 'example.com/');
  return problem('ReservedLabel', keyPath('labels', key), `${why} Use a prefix of your own, as in ${example}.`);
}

const tooMany = (path: string, count: number): Problem[] =>
  count > MOST_ENTRIES
    ? [problem('TooManyEntries', path, `AWS takes at most ${MOST_ENTRIES} ${path}, not ${count}.`)]
    : [];

const longKey = (code: string, path: string, key: string): Problem[] =>
  key.length > LONGEST_EKS_KEY
    ? [
        problem(
          code,
          path,
          `EKS takes keys of up to ${LONGEST_EKS_KEY} characters, prefix included. Shorten it, or set type: self-managed.`,
        ),
      ]
    : [];

/** EKS passes on what it does not reserve itself, and the nodes then fail to join. */
export const kubeletAcceptsTheLabels: Rule = ({ type, labels }) =>
  Object.keys(labels)
    .filter((key) => type === 'self-managed' || !EKS_RESERVED.test(key))
    .filter((key) => !kubeletMaySet(key))
    .map((key) => reserved(key, `kubelet refuses to start with the label ${key}, whose prefix belongs to Kubernetes.`));

export const eksAcceptsTheLabels: Rule = ({ type, labels }) =>
  Object.entries(type === 'managed' ? labels : {}).flatMap(([key, value]) => {
    const path = keyPath('labels', key);
    const empty = problem(
      'InvalidLabel',
      path,
      'EKS refuses an empty label value. Give one, or set type: self-managed.',
    );
    return [
      ...(EKS_RESERVED.test(key) ? [reserved(key, `EKS reserves the prefix of the label ${key}.`)] : []),
      ...longKey('InvalidLabel', path, key),
      ...(value === '' ? [empty] : []),
    ];
  });

export const eksAcceptsTheTaints: Rule = ({ type, taints }) =>
  type === 'managed'
    ? [
        ...tooMany('taints', taints.length),
        ...taints.flatMap(({ key }, index) => longKey('InvalidTaint', `taints[${index}]`, key)),
      ]
    : [];

export const taintsAreUnique: Rule = ({ taints }) =>
  repeats(taints, ({ key, effect }) => `${key}:${effect}`).map((index) =>
    problem(
      'DuplicateEntry',
      `taints[${index}]`,
      'A node takes one taint per key and effect, and this is a second. Remove one.',
    ),
  );

export const tagsAreTheUsersToSet: Rule = ({ type, tags }) => [
  ...tooMany('tags', Object.keys(tags).length),
  ...Object.entries(tags).flatMap(([key, value]) => {
    const [prefix] = /^(aws|nodeyard):/i.exec(key) ?? (type === 'managed' ? /^aws:/i.exec(value) : null) ?? [];
    return prefix
      ? [problem('ReservedTag', keyPath('tags', key), `The prefix ${prefix} is reserved. Choose another.`)]
      : [];
  }),
];
