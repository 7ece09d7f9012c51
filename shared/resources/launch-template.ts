import {
  CreateLaunchTemplateCommand,
  type CreateLaunchTemplateCommandInput,
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateCommand,
  DeleteLaunchTemplateVersionsCommand,
  EC2Client,
  type LaunchTemplate,
  type LaunchTemplateVersion,
  paginateDescribeLaunchTemplates,
  paginateDescribeLaunchTemplateVersions,
} from '@aws-sdk/client-ec2';
import { unlessMissing } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import { tagMap } from '../spec/tags.ts';
import { isTemplateBorrowed } from './cluster-asgs.ts';
import { batches } from './diff.ts';
import { diffEc2Tags, retagEc2 } from './ec2-tags.ts';
import type { Lifecycle } from './lifecycle.ts';
import { clientToken, type Scope } from './scope.ts';

const VERSIONS_PER_DELETE = 200;

export interface LiveTemplate {
  template: LaunchTemplate;
  /** Oldest first. */
  versions: LaunchTemplateVersion[];
}

/** The template itself. Which of its versions a group runs is decided in template-versions.ts. */
export const launchTemplate: Lifecycle<CreateLaunchTemplateCommandInput, LiveTemplate> = {
  kind: 'launch-template',
  nameOf: ({ LaunchTemplateName = '' }) => LaunchTemplateName,
  shown: (input) => ({ input }),
  tagsOf: ({ template }) => tagMap(template.Tags),
  compare: (scope, { template }, input) => diffEc2Tags(scope, template, input).fields,

  async observe({ aws }, name) {
    const client = aws.client(EC2Client);
    const templates = paginateDescribeLaunchTemplates({ client }, { LaunchTemplateNames: [name] });
    const [template] = (await unlessMissing(collect(templates, (page) => page.LaunchTemplates))) ?? [];
    if (!template) return undefined;
    const pages = paginateDescribeLaunchTemplateVersions({ client }, { LaunchTemplateId: template.LaunchTemplateId });
    const versions = await unlessMissing(collect(pages, (page) => page.LaunchTemplateVersions));
    return versions && { template, versions: versions.sort((a, b) => (a.VersionNumber ?? 0) - (b.VersionNumber ?? 0)) };
  },

  async create(scope, input) {
    const create = new CreateLaunchTemplateCommand({ ...input, ClientToken: clientToken(scope, input) });
    const { LaunchTemplate } = await scope.aws.client(EC2Client).send(create);
    const { VersionDescription, LaunchTemplateData } = input;
    return {
      template: { ...LaunchTemplate, Tags: input.TagSpecifications?.[0]?.Tags },
      versions: [{ VersionNumber: 1, DefaultVersion: true, VersionDescription, LaunchTemplateData }],
    };
  },

  update: (scope, { template }, input) =>
    retagEc2(scope, [template.LaunchTemplateId ?? ''], diffEc2Tags(scope, template, input)),

  async remove({ aws }, { template: { LaunchTemplateId } }) {
    await unlessMissing(aws.client(EC2Client).send(new DeleteLaunchTemplateCommand({ LaunchTemplateId })));
  },
};

/** Sends the full data and no source version, from which the new one would inherit whatever was left out. */
export async function addVersion(
  scope: Scope,
  { template: { LaunchTemplateId } }: LiveTemplate,
  { VersionDescription, LaunchTemplateData }: CreateLaunchTemplateCommandInput,
): Promise<number> {
  const input = { LaunchTemplateId, VersionDescription, LaunchTemplateData };
  const create = new CreateLaunchTemplateVersionCommand({ ...input, ClientToken: clientToken(scope, input) });
  return (await scope.aws.client(EC2Client).send(create)).LaunchTemplateVersion?.VersionNumber ?? 0;
}

/** The default version cannot be deleted, and stays too. So do those that others have made, and all that another's ASG may name. */
export async function pruneVersions(scope: Scope, { template, versions }: LiveTemplate, keep: number[]): Promise<void> {
  const unused = versions.filter(
    ({ VersionNumber = 0, DefaultVersion, VersionDescription = '' }) =>
      !DefaultVersion && /^v\d+:[0-9a-f]{32}$/.test(VersionDescription) && !keep.includes(VersionNumber),
  );
  if (unused.length === 0 || (await isTemplateBorrowed(scope, template.LaunchTemplateName ?? ''))) return;
  for (const batch of batches(unused, VERSIONS_PER_DELETE)) {
    const Versions = batch.map(({ VersionNumber }) => `${VersionNumber}`);
    const { LaunchTemplateId } = template;
    await scope.aws.client(EC2Client).send(new DeleteLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions }));
  }
}
