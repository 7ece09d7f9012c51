import { API_LIMITS } from '../../shared/spec/api-limits.ts';

export const MAX_FILE_MIB = 8;
export const MAX_FILE_BYTES = MAX_FILE_MIB * 1024 * 1024;
export const MAX_GROUPS = API_LIMITS.groupsPerFleet;

/** Room for a request's own limit, inside another format's wrapping. */
export const MAX_DEPTH = API_LIMITS.nesting + 8;
export const TOO_DEEP = `Values are nested more than ${MAX_DEPTH} levels deep, which is the limit.`;

/** Aliases may repeat a lot, but not without end: this bounds a file's size with all of them written out. */
export const MAX_EXPANDED_MIB = 16;
export const MAX_EXPANDED_BYTES = MAX_EXPANDED_MIB * 1024 * 1024;

/** Room for the most groups among other manifests. */
export const MAX_DOCUMENTS = 4 * MAX_GROUPS;
export const MAX_TFVARS_TOKENS = 500_000;

/** Room for the most groups that a file may hold, with some fifty fields each, in one document. */
export const MAX_DOCUMENT_TOKENS = 2_000_000;
