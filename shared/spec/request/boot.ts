import * as z from 'zod';
import { absolutePath, fileMode, script } from './files.ts';
import { nodeConfig } from './node-config.ts';
import { step } from './steps.ts';
import { formatted, jsonObject } from './values.ts';

const file = z.strictObject({
  path: absolutePath.describe('Where the file goes. Missing directories are made.'),
  content: z.string().describe('The exact content.'),
  mode: fileMode.optional().describe('Octal, in quotes. Default: `"0644"`. Not on Windows.'),
  when: z
    .enum(['before', 'after'])
    .optional()
    .describe('Written ahead of the commands of that list. Default: `before`.'),
});
export type BootFile = z.output<typeof file>;

export const userData = z.strictObject({
  before: z
    .array(script)
    .optional()
    .describe(
      'Commands to run before kubelet starts: bash, or PowerShell on Windows. One with a `#!` line runs alone.',
    ),
  after: z.array(script).optional().describe('Commands to run once kubelet has started.'),
  files: z.array(file).optional().describe('Files to write.'),
  steps: z
    .array(step)
    .max(200)
    .optional()
    .describe('An install plan: steps that run in dependency order before the node joins, and are undone on failure.'),
  bootstrap: script
    .min(1)
    .optional()
    .describe('A script that takes the place of the generated bootstrap call, on `al2`, `ubuntu` and `windows`.'),
  nodeConfig: nodeConfig.optional().describe("Merged into the `spec` of AL2023's NodeConfig."),
  bottlerocket: jsonObject.optional().describe("Merged into Bottlerocket's `settings`."),
});

// Every bootstrapper joins flags with spaces into a systemd or PowerShell string, and none of them quotes.
export const kubeletFlag = formatted(
  'InvalidKubeletFlag',
  /^--[a-z][a-z0-9-]*(=[\w.,:/=<>%@+*-]*)?$/,
  'one flag of the form --name=value, free of spaces, quotes and shell syntax. Use kubelet.config for such values',
);

export const kubelet = z.strictObject({
  maxPods: z
    .int()
    .min(1)
    .max(10_000)
    .optional()
    .describe(
      'Pods per node. Default: what the interfaces have addresses for. The memory reserved for kubelet follows it.',
    ),
  config: jsonObject.optional().describe("Fields of a KubeletConfiguration, merged over the image's own."),
  flags: z.array(kubeletFlag).optional().describe('Extra flags, each as `--name=value`.'),
});
