import pMap from 'p-map';
import type { Plan } from '../../plan/types.ts';
import type { Lifecycle, Removal } from '../../resources/lifecycle.ts';
import { changeFor, converge, observeOwned, removeOwned } from '../../resources/lifecycle.ts';
import type { Scope } from '../../resources/scope.ts';
import type { Outcome, PlannedRun, Run } from '../../runs/run.ts';
import { DONE, enterStep, withPlan } from '../../runs/run.ts';
import type { Change, ResourceKind } from '../../spec/change.ts';
import type { ResourceRef } from '../../store/group-record.ts';

/** A plan beside what is live. `plan` has the ids of what exists. */
export interface Comparing {
  scope: Scope;
  plan: Plan;
  /** Nothing of the group exists, so nothing need be asked for. */
  isNew: boolean;
  /** The change to each unit's launch template, and that to the unit. */
  unitChanges(): Promise<Change[]>;
}

/** All that the pipeline does with one kind of resource. */
export interface Kind {
  kind: ResourceKind;
  /** It is removed only after these. */
  outlives?: ResourceKind[];
  refsIn(plan: Plan): ResourceRef[];
  compare(comparing: Comparing): Promise<Change[]>;
  /** Gives an outcome where the state machine has to wait. */
  converge(run: PlannedRun): Promise<Outcome | undefined>;
  remove(scope: Scope, ref: ResourceRef): Promise<Removal>;
}

/** The kind of a resource that needs no more than its `Lifecycle`. */
export function kindOf<Wanted, Live>(
  lifecycle: Lifecycle<Wanted, Live>,
  inPlan: (plan: Plan) => (Wanted | undefined)[],
): Kind {
  const { kind, nameOf } = lifecycle;
  const wantedIn = (plan: Plan) => inPlan(plan).filter((wanted) => wanted !== undefined);
  return {
    kind,
    refsIn: (plan) => wantedIn(plan).map((wanted) => ({ kind, name: nameOf(wanted) })),
    compare: ({ scope, plan, isNew }) =>
      pMap(wantedIn(plan), async (wanted) =>
        changeFor(scope, lifecycle, isNew ? undefined : await observeOwned(scope, lifecycle, nameOf(wanted)), wanted),
      ),
    async converge({ scope, plan }) {
      for (const wanted of wantedIn(plan)) await converge(scope, lifecycle, wanted);
      return undefined;
    },
    remove: (scope, { name }) => removeOwned(scope, lifecycle, name),
  };
}

/** The task of a state that converges these kinds, in this order. */
export const converging =
  (kinds: Kind[], step?: string) =>
  async (bare: Run): Promise<Outcome> => {
    if (step) await enterStep(bare, step);
    const run = await withPlan(bare);
    for (const kind of kinds) {
      const outcome = await kind.converge(run);
      if (outcome) return outcome;
    }
    return DONE;
  };
