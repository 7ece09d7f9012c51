import { matchesAny } from '../../spec/operator-config/pattern.ts';

type OneOrMany<T> = T | T[];

export interface PolicyStatement {
  Effect?: string;
  Principal?: '*' | { AWS?: OneOrMany<string>; Service?: OneOrMany<string> };
  Action?: OneOrMany<string>;
  NotAction?: OneOrMany<string>;
  Resource?: OneOrMany<string>;
  NotResource?: OneOrMany<string>;
  Condition?: object;
}

export const statementsOf = (document: string): PolicyStatement[] => [JSON.parse(document).Statement ?? []].flat();

export const principalsOf = ({ Principal = {} }: PolicyStatement): string[] =>
  Principal === '*' ? ['*'] : [Principal.AWS ?? [], Principal.Service ?? []].flat();

export function coversAction({ Action = '*', NotAction }: PolicyStatement, action: string): boolean {
  const patterns = [NotAction ?? Action].flat().map((pattern) => pattern.toLowerCase());
  return matchesAny(patterns, action.toLowerCase()) === (NotAction === undefined);
}

/** The statements that deny an action to everyone, or to one of `principals`, on no condition. No Allow outweighs them. */
export const outrightDenials = (document: string, action: string, principals: string[] = []): PolicyStatement[] =>
  statementsOf(document).filter(
    (statement) =>
      statement.Effect === 'Deny' &&
      Object.keys(statement.Condition ?? {}).length === 0 &&
      !statement.NotResource &&
      coversAction(statement, action) &&
      principalsOf(statement).some((principal) => principal === '*' || principals.includes(principal)),
  );
