import { closest } from 'fastest-levenshtein';
import { instanceTypeNames, instanceTypeOf } from '../../sandbox/aws/catalogue/catalogue.ts';
import { counted } from '../../shared/spec/counted.ts';
import { hasErrors, type Problem, warning } from '../../shared/spec/problem.ts';
import { type CheckedGroup, checkGroups, problemsOf } from '../input/check.ts';
import { type InputOptions, nameOf } from '../input/group.ts';
import { loadInput } from '../input/load.ts';
import { problemLines } from '../output/problems.ts';
import { yamlOf } from '../output/yaml.ts';
import { EXIT, type Result, unrecorded } from '../session/result.ts';
import type { Session } from '../session/session.ts';

/** Importing is offline, so a request without an account is checked as if it were in this one. */
const ANY_ACCOUNT = '000000000000';

/** Values that the user can fill in after the import, as well as before it. */
const TO_FILL_IN = new Set(['PlaceholderValue', 'FileNotFound', 'InvalidId', 'InvalidArn']);

function unknownTypes({ request, findings }: CheckedGroup): Problem[] {
  const areWellFormed = !findings.some(({ path }) => path.startsWith('instanceTypes'));
  const types = areWellFormed && Array.isArray(request.instanceTypes) ? request.instanceTypes.map(String) : [];
  return types.flatMap((type, index) => {
    if (instanceTypeOf(type)) return [];
    const message = `${type} is not in the catalogue of instance types. Did you mean ${closest(type, instanceTypeNames())}?`;
    return warning('UnknownInstanceType', `instanceTypes[${index}]`, message);
  });
}

const softened = (finding: Problem): Problem =>
  TO_FILL_IN.has(finding.code)
    ? { ...finding, severity: 'warning', message: `${finding.message} Until then, plan refuses the group.` }
    : finding;

export async function run(session: Session, file: string, flags: InputOptions): Promise<Result> {
  const { screen } = session;
  // Standard output holds the requests alone, and they are the same for every target.
  screen.heading = undefined;
  if (session.flags.world) await session.connect('record');
  const { groups: loaded, problems } = await loadInput([file], flags);
  const groups = checkGroups(loaded, ANY_ACCOUNT).map((group) => ({
    ...unrecorded(nameOf(group), problemsOf(group, [...group.findings.map(softened), ...unknownTypes(group)])),
    request: group.request,
  }));

  const documents = groups.map(({ request, problems: found }) => {
    const faults = found.filter(({ severity }) => severity === 'error').map(({ path }) => path.replaceAll('\n', ' '));
    return (
      [...new Set(faults)].map((path) => `# Incomplete: see the error about ${path || 'this group'}\n`).join('') +
      yamlOf(request)
    );
  });
  const all = [...problems, ...groups.flatMap((group) => group.problems)];
  const isRefused = hasErrors(all);
  if (documents.length > 0) screen.print([documents.join('---\n').slice(0, -1)]);
  screen.report(problemLines(all, screen));
  const count = counted(groups.length, 'group');
  const ending = isRefused
    ? `Refused. What could be converted (${count}) is on standard output.`
    : `Converted ${count}, offline.`;
  if (groups.length > 0) screen.report(['', ending]);
  return { exit: isRefused ? EXIT.refused : EXIT.done, problems, groups };
}
