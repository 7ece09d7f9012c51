import { group } from '../../../test/support/group.ts';
import { numbered } from '../../harness/requests.ts';

export const GROUPS = 1000;
const ACCOUNTS = 300;

export const accountOf = (index: number): string => `${200_000_000_000 + (index % ACCOUNTS)}`;

export const requests = numbered(GROUPS, (index) =>
  group({
    name: `group-${index}`,
    type: index % 7 < 4 ? 'managed' : 'self-managed',
    cluster: { name: 'ml', region: 'us-east-1', account: accountOf(index) },
    size: { min: 1, max: 4 },
  }),
);
