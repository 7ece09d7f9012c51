/** The first zones take the remainder, as in Gardener. A larger total never gives a zone less. */
export const splitCount = (value: number, zone: number, zones: number): number =>
  Math.floor(value / zones) + (zone < value % zones ? 1 : 0);
