import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { fileRefusal } from '../input/source-node.ts';

/** One instance of a managed resource. */
export interface StateResource {
  /** With its keys, and empty for the root. */
  module: string;
  address: string;
  type: string;
  /** With its alias. Only a state file has it. */
  provider?: string;
  values: Record<string, unknown>;
}

const values = z.record(z.string(), z.unknown()).nullish();

const shownModule = z.object({
  address: z.string().default(''),
  resources: z.array(z.object({ address: z.string(), mode: z.string(), type: z.string(), values })).default([]),
  get child_modules() {
    return z.array(shownModule).optional();
  },
});

const shownSchema = z.object({
  format_version: z.string(),
  values: z.object({ root_module: shownModule }).optional(),
  planned_values: z.never().optional(),
});

const rawSchema = z.object({
  version: z.literal(4),
  resources: z.array(
    z.object({
      module: z.string().default(''),
      mode: z.string(),
      type: z.string(),
      name: z.string(),
      provider: z.string().optional(),
      instances: z.array(z.object({ index_key: z.union([z.string(), z.number()]).optional(), attributes: values })),
    }),
  ),
});

const inModule = ({
  address: module,
  resources,
  child_modules = [],
}: z.output<typeof shownModule>): StateResource[] => [
  ...resources
    .filter(({ mode }) => mode === 'managed')
    .map(({ address, type, values }) => ({ module, address, type, values: values ?? {} })),
  ...child_modules.flatMap(inModule),
];

/** HCL quotes as JSON does, and would read `${` and `%{` as the start of a template. */
const keyText = (key: string | number | undefined): string =>
  key === undefined ? '' : `[${JSON.stringify(key).replace(/([$%])\{/g, '$1$1{')}]`;

function resourcesIn(document: unknown): StateResource[] | undefined {
  const shown = shownSchema.safeParse(document).data;
  if (shown) return shown.values ? inModule(shown.values.root_module) : [];
  return rawSchema
    .safeParse(document)
    .data?.resources.filter(({ mode }) => mode === 'managed')
    .flatMap(({ module, type, name, provider, instances }) =>
      instances.map(({ index_key, attributes }) => ({
        module,
        address: [module, type, name].filter(Boolean).join('.') + keyText(index_key),
        type,
        provider,
        values: attributes ?? {},
      })),
    );
}

/** Reads a state file, or what `terraform show -json` prints; `-` is standard input. It may hold secrets, so no message quotes it. */
export async function readState(path: string, stdin: NodeJS.ReadableStream): Promise<StateResource[]> {
  const content = await (path === '-' ? text(stdin) : readFile(path, 'utf8')).catch(({ message }: Error) => {
    throw fileRefusal(path, 'UnreadableFile', message);
  });
  let resources: StateResource[] | undefined;
  try {
    resources = resourcesIn(JSON.parse(content));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  if (resources) return resources;
  throw fileRefusal(
    path,
    'UnknownFormat',
    'Expected Terraform state of version 4, or the output of `terraform show -json` for a state.',
  );
}
