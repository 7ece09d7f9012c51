import {
  AddRoleToInstanceProfileCommand,
  CreateInstanceProfileCommand,
  DeleteInstanceProfileCommand,
  GetInstanceProfileCommand,
  IAMClient,
  type InstanceProfile,
  paginateListInstanceProfilesForRole,
  RemoveRoleFromInstanceProfileCommand,
  TagInstanceProfileCommand,
  UntagInstanceProfileCommand,
} from '@aws-sdk/client-iam';
import { unlessMissing } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import type { Plan } from '../plan/types.ts';
import { tagList, tagMap } from '../spec/tags.ts';
import { diffSets, diffTags, setFields } from './diff.ts';
import type { Lifecycle } from './lifecycle.ts';
import { onceVisible } from './node-role.ts';
import { notVisibleYet, type Scope } from './scope.ts';

type ProfilePlan = NonNullable<Plan['instanceProfile']>;
type LiveProfile = Partial<InstanceProfile>;

const rolesIn = ({ Roles = [] }: LiveProfile): string[] => Roles.flatMap(({ RoleName }) => RoleName ?? []);

function differences(scope: Scope, live: LiveProfile, { input, roleName }: ProfilePlan) {
  return { roles: diffSets(rolesIn(live), [roleName]), tags: diffTags(scope, tagMap(live.Tags), tagMap(input.Tags)) };
}

async function takeOut(iam: IAMClient, { InstanceProfileName }: LiveProfile, roleNames: string[]): Promise<void> {
  for (const RoleName of roleNames) {
    await unlessMissing(iam.send(new RemoveRoleFromInstanceProfileCommand({ InstanceProfileName, RoleName })));
  }
}

/** Without their tags, which the list call leaves out. */
export async function profilesHolding({ aws }: Scope, RoleName: string): Promise<InstanceProfile[]> {
  const pages = paginateListInstanceProfilesForRole({ client: aws.client(IAMClient) }, { RoleName });
  return (await unlessMissing(collect(pages, (page) => page.InstanceProfiles))) ?? [];
}

async function updateProfile(scope: Scope, live: LiveProfile, wanted: ProfilePlan): Promise<void> {
  const iam = scope.aws.client(IAMClient);
  const { InstanceProfileName } = wanted.input;
  const { roles, tags } = differences(scope, live, wanted);

  await takeOut(iam, live, roles.remove);
  for (const RoleName of roles.add) {
    await iam.send(new AddRoleToInstanceProfileCommand({ InstanceProfileName, RoleName })).catch((error: Error) => {
      // A profile holds one role, so a repeat of the call that added it reads as a limit.
      throw /LimitExceeded|EntityAlreadyExists/.test(error.name)
        ? notVisibleYet(`role in ${InstanceProfileName}`)
        : error;
    });
  }
  if (tags.remove.length > 0) {
    await iam.send(new UntagInstanceProfileCommand({ InstanceProfileName, TagKeys: tags.remove }));
  }
  if (Object.keys(tags.set).length > 0) {
    await iam.send(new TagInstanceProfileCommand({ InstanceProfileName, Tags: tagList(tags.set) }));
  }
}

export const instanceProfile: Lifecycle<ProfilePlan, LiveProfile> = {
  kind: 'instance-profile',
  nameOf: ({ input }) => input.InstanceProfileName ?? '',
  shown: ({ input, roleName }) => ({ input, related: { roleName } }),
  tagsOf: ({ Tags }) => tagMap(Tags),

  compare(scope, live, wanted) {
    const { roles, tags } = differences(scope, live, wanted);
    return [...setFields('Role', roles), ...tags.fields];
  },

  async observe({ aws }, InstanceProfileName) {
    const get = new GetInstanceProfileCommand({ InstanceProfileName });
    return (await unlessMissing(aws.client(IAMClient).send(get)))?.InstanceProfile;
  },

  async create({ aws }, { input }) {
    const { InstanceProfile } = await aws.client(IAMClient).send(new CreateInstanceProfileCommand(input));
    return { ...InstanceProfile, Tags: input.Tags };
  },

  update: (scope, live, wanted) =>
    onceVisible(`instance profile ${wanted.input.InstanceProfileName} or its role`, updateProfile(scope, live, wanted)),

  async remove({ aws }, live) {
    const iam = aws.client(IAMClient);
    await takeOut(iam, live, rolesIn(live));
    await unlessMissing(iam.send(new DeleteInstanceProfileCommand({ InstanceProfileName: live.InstanceProfileName })));
  },
};
