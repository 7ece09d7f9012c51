/** As much of the States Language as it takes to walk a definition. */
export interface State {
  Type: string;
  Resource?: unknown;
  Parameters?: { FunctionName?: unknown };
  TimeoutSeconds?: number;
  Next?: string;
  Default?: string;
  Choices?: ({ Next: string } & Record<string, unknown>)[];
  Catch?: { ErrorEquals: string[]; Next: string }[];
  Branches?: Flow[];
  ItemProcessor?: Flow;
}

export interface Flow {
  StartAt: string;
  States: Record<string, State>;
}

export const flowsIn = ({ Branches = [], ItemProcessor }: State): Flow[] =>
  ItemProcessor ? [ItemProcessor] : Branches;

/** Every state by name, those inside Parallel and Map states too. */
export const statesOf = (flow: { States: object }): [string, State][] =>
  Object.entries<State>(flow.States as Flow['States']).flatMap((entry) => [
    entry,
    ...flowsIn(entry[1]).flatMap(statesOf),
  ]);

/** Such a task hands its function a token, and ends when somebody sends that back. */
export const waitsForToken = ({ Resource }: State): boolean =>
  `${Resource}`.endsWith(':lambda:invoke.waitForTaskToken');

/** The key in serverless.yml of a task's function. */
export function functionOf(state: State): string {
  const Resource = waitsForToken(state) ? state.Parameters?.FunctionName : state.Resource;
  const [name] = (Resource as { 'Fn::GetAtt'?: string[] })['Fn::GetAtt'] ?? [];
  if (!name) throw new Error(`A task's Resource must be Fn::GetAtt of a function, not ${JSON.stringify(Resource)}.`);
  return name;
}
