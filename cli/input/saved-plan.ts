import { existsSync, statSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import * as z from 'zod';
import { type Change, takingSchema } from '../../shared/spec/change.ts';
import { Field } from './field.ts';
import type { Input } from './group.ts';
import { fileRefusal, nodeOf } from './source-node.ts';

const reviewSchema = z.object({
  id: z.string(),
  /** The group's, when it was planned. */
  generation: z.number(),
  takes: takingSchema,
  images: z.array(z.string()),
  needsConsent: z.array(z.string()),
});

const savedPlanSchema = z.object({
  apiVersion: z.literal('nodeyard/v1'),
  kind: z.literal('SavedPlan'),
  target: z.string(),
  set: z.string().optional(),
  groups: z.array(reviewSchema.extend({ request: z.record(z.string(), z.unknown()) })),
  /** Unset without `--prune`. */
  pruned: z.array(reviewSchema).optional(),
});
export type SavedPlan = z.infer<typeof savedPlanSchema>;

/** The AMIs and EKS releases that some changes bring. */
export function imagesIn(changes: Change[]): string[] {
  return changes.flatMap(({ input, fields = [] }) => {
    const changed = fields
      .filter(({ path }) => path === 'ImageId' || path === 'releaseVersion')
      .map(({ wanted }) => wanted);
    return [Object(input?.LaunchTemplateData).ImageId, input?.releaseVersion, ...changed].filter(
      (image) => typeof image === 'string',
    );
  });
}

/** Requests may hold user data, so the file is for its owner alone. */
export async function savePlan(file: string, plan: Omit<SavedPlan, 'apiVersion' | 'kind'>): Promise<void> {
  if (existsSync(file) && statSync(file).size > 0 && !(await readSavedPlan(file).catch(() => undefined))) {
    throw fileRefusal(
      file,
      'FileExists',
      'This file holds something other than a saved plan, so it is not overwritten.',
    );
  }
  const text = JSON.stringify({ apiVersion: 'nodeyard/v1', kind: 'SavedPlan', ...plan }, null, 2);
  await writeFile(file, `${text}\n`, { mode: 0o600 }).catch((error: Error) => {
    throw fileRefusal(file, 'UnwritableFile', `The plan cannot be saved: ${error.message}`);
  });
}

export async function readSavedPlan(file: string): Promise<SavedPlan> {
  try {
    return savedPlanSchema.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch (error) {
    const reason = (error as NodeJS.ErrnoException).code
      ? (error as Error).message
      : 'It is no file that plan --out wrote.';
    throw fileRefusal(file, 'UnreadableFile', `The plan cannot be read. ${reason}`);
  }
}

export const savedInput = (file: string, { groups }: SavedPlan): Input => ({
  groups: groups.map(({ request }) => ({
    request,
    origins: new Map([['', new Field(file, '', nodeOf(null))]]),
    imported: false,
    problems: [],
  })),
  problems: [],
});
