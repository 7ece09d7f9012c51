import { group } from '../support/group.ts';

export const BAD_IMAGE = 'ami-0bad0bad0bad0bad0';

const CHANGE = { userData: { before: ['echo two'] } };
const BAD = { image: { id: BAD_IMAGE, family: 'al2023' } };
const SELF = { type: 'self-managed' };
const size = { min: 1, desired: 3, max: 3 };

/** Each group's first request, and the change that it is in the middle of or has had. */
const STORIES = {
  resting: [{ annotations: { 'example.com/owner': 'research' } }],
  efa: [{ ...SELF, instanceTypes: ['p5.48xlarge'], efa: true, size: { min: 1 } }],
  'rolled-back': [SELF, BAD],
  blocked: [SELF, CHANGE],
  rolling: [SELF, CHANGE],
  'eks-rolling': [{}, CHANGE],
  replacing: [{}, { instanceTypes: ['m7i.large'] }],
  zoning: [{ ...SELF, zones: ['us-east-1a', 'us-east-1b'] }, { layout: 'per-zone' }],
  shrinking: [SELF, { size: { ...size, desired: 1 } }],
  'rolling-back': [SELF, BAD],
  deleting: [SELF],
};

export const GROUPS = Object.fromEntries(
  Object.entries(STORIES).map(([name, [first, change]]) => {
    const before = group({ name, size, labels: { group: name }, ...first });
    return [name, { before, after: { ...before, ...change } }];
  }),
);

/** The homes in test/fixtures/format-1/, by how many seconds after the changes began each was saved. */
export const MOMENTS = [0, 110, 200];
