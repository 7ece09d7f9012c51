import { gunzipSync } from 'node:zlib';
import { cluster, type Fields, yardWith } from '../../plan/support.ts';
import { group } from '../../support/yard.ts';

export const onVersion = (version: string) => ({ Clusters: [cluster({ version })] });

/** A request's own template, as the request names it and as the world states it. */
export const withTemplate = (userData: string, more: Fields = {}) => ({
  request: { launchTemplate: { name: 'mine' } },
  facts: {
    LaunchTemplateVersions: [
      {
        LaunchTemplateName: 'mine',
        VersionNumber: 1,
        DefaultVersion: true,
        LaunchTemplateData: { UserData: Buffer.from(userData).toString('base64'), ...more },
      },
    ],
  },
});

/** What `plan` says of a request, each problem as `Code path`, and the user data that it would launch with. */
export async function planBoot(fields: Fields, facts?: Fields) {
  const yard = await yardWith(facts);
  const { problems, changes } = await yard.plan(group(fields), { showUserData: true });
  const template = changes.find(({ kind }) => kind === 'launch-template')?.input;
  const bytes = Buffer.from((template?.LaunchTemplateData as { UserData?: string })?.UserData ?? '', 'base64');
  const of = (wanted: string) =>
    problems.filter(({ severity }) => severity === wanted).map(({ code, path }) => `${code} ${path}`);
  return {
    errors: of('error'),
    warnings: of('warning'),
    messages: problems.map(({ message }) => message).join('\n'),
    text: (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString(),
    changes,
  };
}
