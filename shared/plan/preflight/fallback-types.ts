import type { Problem } from '../../spec/problem.ts';
import type { Draft } from '../draft.ts';
import { interfaceLayout } from '../efa/layout.ts';
import { nameOf } from '../machines/hardware.ts';
import { describedTypes, fallbackTypes } from '../machines/type-choices.ts';
import { launchBlocker, typePath } from './rule.ts';

/** What would refuse the request once it has fallen back, where each type gets its own image and user data. */
export function fallbackProblems(draft: Draft, problemsOf: (draft: Draft) => Problem[]): Problem[] {
  const { spec, facts, site } = draft;
  // A group that has nodes does not fall back.
  const report = launchBlocker(draft, { isAsBefore: true });
  const others = fallbackTypes(spec).filter((name) => !site.typeNames.includes(name));
  return describedTypes(others, facts.machines).flatMap((type) => {
    const name = nameOf(type);
    const slots = interfaceLayout(spec.efa, [type]);
    return problemsOf({ ...draft, site: { ...site, typeNames: [name] }, types: [type], slots })
      .filter(({ severity }) => severity === 'error')
      .map(({ code, path, message }) =>
        report(code, typePath(draft, name), `On ${name}, ${path} is refused: ${message}`),
      );
  });
}
