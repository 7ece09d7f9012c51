import { gzipSync } from 'node:zlib';
import { tooLarge } from '../spec/api-input.ts';
import type { Spec } from '../spec/request/node-group.ts';

const KIB = 1024;

/** Of an item's 400 KB, the rest is for the group's status and for what is being done to its nodes. */
const RECORD_BYTES = 300 * KIB;
/** One item holds three plans in base64. Each has its request, and repeats most of it. */
const GZIPPED_BYTES = 36 * KIB;

const ADVICE = 'Put large files in the image, or download them at boot.';

/** Refuses a request that would be accepted now and overflow one of its group's items later. */
export function refuseUnstorable(spec: Spec): void {
  const json = JSON.stringify(spec);
  const bytes = Buffer.byteLength(json);
  // The record lists the annotations that nodes may carry: this request's, and those of the one before.
  if (bytes + 2 * Buffer.byteLength(JSON.stringify(spec.annotations)) > RECORD_BYTES) {
    const message = `With its annotations counted three times, the request is larger than ${RECORD_BYTES / KIB} KB.`;
    throw tooLarge('annotations', message);
  }
  if (bytes > GZIPPED_BYTES && gzipSync(json).length > GZIPPED_BYTES) {
    throw tooLarge('', `The request is larger than ${GZIPPED_BYTES / KIB} KB when gzipped. ${ADVICE}`);
  }
}
