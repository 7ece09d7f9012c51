import type { Location } from '../plan/allocation/survey.ts';

/** Each batch is a Map iteration in every round, and an execution's history holds 25,000 events. */
const MAX_BATCHES = 20;
const LOCATIONS_PER_BATCH = 8;

const batchCount = ({ length }: Location[]): number => Math.min(MAX_BATCHES, Math.ceil(length / LOCATIONS_PER_BATCH));

export const batchesFor = (locations: Location[]): number[] => [...Array(batchCount(locations)).keys()];

export const locationsInBatch = (locations: Location[], batch: number): Location[] =>
  locations.filter((_, index) => index % batchCount(locations) === batch);
