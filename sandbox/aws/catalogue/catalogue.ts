import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { type Having, own, type Table } from '../state/wire.ts';
import packed from './instance-types.json' with { type: 'json' };
import { PUBLISHED } from './published.ts';

export type InstanceType = Having<
  InstanceTypeInfo,
  'InstanceType' | 'NetworkInfo' | 'VCpuInfo' | 'MemoryInfo' | 'ProcessorInfo'
>;

/** Most fields of a type are the same in many others, so each value is stored once. scripts/catalogue.ts writes it. */
export interface PackedCatalogue {
  source: string;
  /** Each holds one field of `InstanceTypeInfo`. */
  parts: object[];
  /** The places in `parts` of each type's fields. */
  types: Table<number[]>;
}

const { parts, types } = packed as PackedCatalogue;

export const instanceTypeNames = (): string[] => [...new Set([...Object.keys(types), ...Object.keys(PUBLISHED)])];

/** As `DescribeInstanceTypes` gives it. Its members are shared, and must not be changed. */
export function instanceTypeOf(name: string): InstanceType | undefined {
  const places = own(types, name);
  return places ? Object.assign({ InstanceType: name }, ...places.map((place) => parts[place])) : own(PUBLISHED, name);
}
