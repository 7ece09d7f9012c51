import { classify } from '../aws/errors.ts';
import type { Check } from '../spec/api.ts';

export type Finding = Omit<Check, 'check'>;

export const ok = (message: string): Finding => ({ result: 'ok', message });
export const failed = (message: string, nextAction: string): Finding => ({ result: 'failed', message, nextAction });
export const doubtful = (message: string, nextAction?: string): Finding => ({ result: 'warning', message, nextAction });

export const skipped = (checks: string[], message: string): Check[] =>
  checks.map((check) => ({ check, result: 'skipped', message }));

export function findingOf(error: unknown): Finding {
  const failure = classify(error);
  if (!failure) throw error;
  // The usual advice for a denial is to run the doctor.
  const isDeniedByIam = failure !== error && failure.name === 'Denied';
  const advice = "Update the account's stack from deploy/member-account.yml, and check its service control policies.";
  return { result: 'failed', message: failure.message, nextAction: isDeniedByIam ? advice : failure.nextAction };
}

/** A refusal by AWS is a finding, and keeps no other check from running. */
export async function check(name: string, look: () => Promise<Finding>): Promise<Check> {
  return { check: name, ...(await look().catch(findingOf)) };
}
