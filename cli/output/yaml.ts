import { stringify } from 'yaml';

/** YAML 1.1 quoting, so that a label such as `yes` stays text for every reader. */
export const yamlOf = (request: unknown): string =>
  stringify(request, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
