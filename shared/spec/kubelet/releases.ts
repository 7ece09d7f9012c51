import { closest } from '../request/checking/suggestions.ts';
import releases from './releases.json' with { type: 'json' };

/**
 * releases.json holds what real kubelets answered, as one mark for each minor version: `-` unknown, `y` a flag,
 * `t` or `f` a gate's default, and `T` or `F` a gate that is locked. scripts/kubelet-releases.ts writes it.
 */
const MARKS = {
  flag: new Map(Object.entries(releases.flags)),
  gate: new Map(Object.entries(releases.gates)),
};

export interface Standing {
  /** `unsure`: the table does not reach this version, and does not have the name where it ends. */
  is: 'known' | 'unknown' | 'unsure';
  /** Why it is unknown, as a sentence. */
  why?: string;
  lockedTo?: boolean;
  /** A gate's default, where it is certain. */
  isOn?: boolean;
}

/** Announced for versions that the table does not reach. */
const REMOVED_IN: Record<string, number> = { 'pod-infra-container-image': 35 };

/** Flags from before the table, which old bootstrap scripts still pass. */
const LONG_GONE = ['allow-privileged', 'cni-bin-dir', 'cni-conf-dir', 'container-runtime', 'network-plugin'];

export function standingOf(kind: keyof typeof MARKS, name: string, minor: number): Standing {
  const marks = MARKS[kind].get(name) ?? '';
  const nearest = Math.min(Math.max(minor, releases.oldest), releases.newest);
  const [isMeasured, isNewer] = [nearest === minor, minor > nearest];
  const mark = marks[nearest - releases.oldest] ?? '-';
  const goneFrom = Object.hasOwn(REMOVED_IN, name) ? REMOVED_IN[name] : undefined;
  if (goneFrom && minor >= goneFrom) return { is: 'unknown', why: `It was removed in 1.${goneFrom}.` };
  if (LONG_GONE.includes(name) && minor > 26) return { is: 'unknown', why: 'It was removed by 1.27.' };

  if (mark !== '-') {
    const isOn = mark.toLowerCase() === 't';
    const lockedTo = /[TF]/.test(mark) && (isMeasured || isNewer) ? isOn : undefined;
    // A gate that is off may have been turned on by a later release, and one that is on may have been off earlier.
    return { is: 'known', lockedTo, isOn: isMeasured || isOn === isNewer ? isOn : undefined };
  }
  if (marks) {
    const first = releases.oldest + marks.search(/[^-]/);
    const removed = releases.oldest + marks.replace(/-+$/, '').length;
    return { is: 'unknown', why: minor < first ? `It came in 1.${first}.` : `It was removed in 1.${removed}.` };
  }
  const meant = closest(name, MARKS[kind].keys());
  // A new gate is often named after an older one, with a word added.
  const isSlip = meant !== undefined && Math.abs(meant.length - name.length) <= 2;
  return { is: isMeasured || isSlip ? 'unknown' : 'unsure', why: meant && `Did you mean ${meant}?` };
}
