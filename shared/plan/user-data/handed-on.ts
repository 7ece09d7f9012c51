const ARGUMENTS = 'KUBELET_EXTRA_ARGS';

/** Of the variables that a script is given, those that hold kubelet's settings. */
const SETTINGS = [ARGUMENTS, 'NODE_LABELS', 'NODE_TAINTS', 'MAX_PODS'];

const DOUBLE_QUOTED = /"(?:\\.|[^"\\])*"/gs;
const PIECE = new RegExp(String.raw`${DOUBLE_QUOTED.source}|'[^']*'|\\.|[^\s;&|<>)"'\\]+`, 'gs');
const OPTION = new RegExp(
  String.raw`--kubelet-extra-args["']?\s+((?:${DOUBLE_QUOTED.source}|'[^']*'|\\.|[^\s;&|<>)"'\\])+)`,
  'gs',
);

/** Line by line, so that a stray apostrophe in a here-document hides nothing. */
export const withoutComments = (script: string): string =>
  script.replace(/("(?:\\.|[^"\\\n])*"|'[^'\n]*')|(?<=^|\s)#.*/gm, '$1');

const variablesIn = (text: string): string[] => [...text.matchAll(/(?<!\\)\$\{?(\w+)/g)].map(([, name = '']) => name);

/** What one shell word expands. Outside double quotes, several arguments split, and only the first is taken. */
function expandedBy(word: string, hasSeveral: boolean): { names: string[]; runsCommand: boolean } {
  // Escaped quotes are those of a command that is itself in a string.
  const pieces = (word.startsWith('\\"') ? word.replaceAll('\\"', '"') : word).match(PIECE) ?? [];
  const live = pieces.filter((piece) => !/^['\\]/.test(piece));
  return {
    names: live.flatMap((piece) =>
      variablesIn(piece).filter((name) => name !== ARGUMENTS || !hasSeveral || piece.startsWith('"')),
    ),
    runsCommand: live.some((piece) => /\$\(|`/.test(piece)),
  };
}

/** The settings that reach kubelet through every call of bootstrap.sh. Errs towards yes where a value is computed. */
export function handedOn(script: string, kubeletArguments: string): string[] {
  const code = withoutComments(script).replace(/\\\r?\n/g, '');
  const elsewhere = variablesIn(code.replace(OPTION, ''));
  const isAssigned = (name: string): boolean => new RegExp(String.raw`\b${name}\+?=`).test(code);
  const isOverwritten = new RegExp(`^(export +)?${ARGUMENTS}=`, 'm').test(code) && !elsewhere.includes(ARGUMENTS);

  const words = [...code.matchAll(OPTION)].map(([, word = '']) => word);
  // Without the option, bootstrap.sh takes the variable.
  const calls = (words.length > 0 ? words : [`"$${ARGUMENTS}"`]).map((word) => {
    const { names, runsCommand } = expandedBy(word, kubeletArguments.includes(' '));
    const isComputed = runsCommand || names.some((name) => !SETTINGS.includes(name) || isAssigned(name));
    return [...names, ...(isComputed ? elsewhere : []), ...(runsCommand ? variablesIn(code) : [])];
  });
  const kept = SETTINGS.filter((name) => name !== ARGUMENTS || !isOverwritten);
  const carries = (names: string[], name: string): boolean => kept.includes(name) && names.includes(name);
  return SETTINGS.filter((name) => calls.every((names) => carries(names, name) || carries(names, ARGUMENTS)));
}
