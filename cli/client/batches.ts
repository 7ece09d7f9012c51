import { API_LIMITS } from '../../shared/spec/api-limits.ts';

const ENVELOPE_BYTES = 4096;
/** Room for what a reviewed plan says of the group. */
const REVIEW_BYTES = 320;

/** The longest run of requests from `start` that fits one call. It holds at least one, for the API to judge. */
export function batchFrom(requests: readonly unknown[], start: number): unknown[] {
  const batch: unknown[] = [];
  let bytes = ENVELOPE_BYTES;
  for (const request of requests.slice(start, start + API_LIMITS.groupsPerBatch)) {
    bytes += Buffer.byteLength(JSON.stringify(request ?? null)) + REVIEW_BYTES;
    if (batch.length > 0 && bytes > API_LIMITS.bodyBytes) break;
    batch.push(request);
  }
  return batch;
}
