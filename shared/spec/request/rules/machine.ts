import { problem } from '../../problem.ts';
import type { ImageFamily } from '../machine.ts';
import { atMostOne, type Draft, inapplicable, type Rule, repeats, required } from './rule.ts';

export const hasCustomImage = ({ image }: Draft): boolean => Boolean(image.id ?? image.ssmParameter ?? image.name);

/** Unknown offline when the image is custom, or may come from the user's template, and the request names no family. */
export const familyOf = (spec: Draft): ImageFamily | undefined =>
  spec.image.family ?? (hasCustomImage(spec) || spec.launchTemplate ? undefined : 'al2023');

export const typesHaveOneSource: Rule = ({ instanceTypes, instanceRequirements, launchTemplate }) => [
  ...atMostOne({ instanceTypes, instanceRequirements }),
  ...required(
    'instanceTypes',
    instanceTypes.length > 0 || instanceRequirements || launchTemplate,
    'unless instanceRequirements or a launchTemplate gives the types. Name one, as in [m6i.large].',
  ),
];

export const listsHoldNoRepeats: Rule = ({ instanceTypes, zones, network, addons }) => {
  const lists = {
    instanceTypes,
    zones,
    'network.subnets': network.subnets,
    'network.securityGroups': network.securityGroups,
    addons,
  };
  return Object.entries(lists).flatMap(([path, items = []]) =>
    repeats(items, (item) => item).map((index) =>
      problem('DuplicateEntry', `${path}[${index}]`, `${items[index]} is listed twice. Remove one.`),
    ),
  );
};

export const imageHasOneSource: Rule = ({ image }) =>
  atMostOne({ 'image.id': image.id, 'image.ssmParameter': image.ssmParameter, 'image.name': image.name });

/** Anyone can publish an image under any name. */
export const imageNameHasAnOwner: Rule = ({ image }) =>
  image.name
    ? required('image.owner', image.owner, "beside image.name, or anybody's image of that name could be chosen.")
    : inapplicable(
        { 'image.owner': image.owner },
        'only narrows a search by image.name. Add the name, or remove the owner.',
      );

export const stockOptionsNeedAStockImage: Rule = (spec) => {
  const { edition, release } = spec.image;
  const fields = { 'image.edition': edition, 'image.release': release };
  return hasCustomImage(spec)
    ? inapplicable(fields, 'chooses a stock image, and a custom one is named. Keep one.')
    : [];
};

export const autoUpgradeNeedsAnImageThatMoves: Rule = ({ image: { id, release, autoUpgrade } }) =>
  id || release
    ? inapplicable(
        { 'image.autoUpgrade': autoUpgrade && true },
        `has no newer image to go to, since image.${id ? 'id' : 'release'} names one. Keep one of them.`,
      )
    : [];

const UBUNTU = { pattern: /^\d\d\.04(-pro)?$/, examples: '22.04, 24.04 or 24.04-pro' };

const EDITIONS: Partial<Record<ImageFamily, { pattern: RegExp; examples: string }>> = {
  ubuntu: UBUNTU,
  kubeadm: UBUNTU,
  windows: { pattern: /^20\d\d(-core|-full)?$/, examples: '2022-core, 2022-full or 2025-core' },
  bottlerocket: { pattern: /^fips$/, examples: 'fips' },
};

export const editionFitsFamily: Rule = (spec) => {
  const { edition } = spec.image;
  const family = familyOf(spec);
  if (edition === undefined || family === undefined || hasCustomImage(spec)) return [];
  const known = EDITIONS[family];
  if (!known) return inapplicable({ 'image.edition': edition }, `does not apply to ${family}, which has one edition.`);
  return known.pattern.test(edition)
    ? []
    : [
        problem(
          'InvalidChoice',
          'image.edition',
          `${edition} is not an edition of ${family}. Write ${known.examples}.`,
        ),
      ];
};

export const templateIsNamedOnce: Rule = ({ launchTemplate }) =>
  launchTemplate
    ? [
        ...atMostOne({ 'launchTemplate.id': launchTemplate.id, 'launchTemplate.name': launchTemplate.name }),
        ...required('launchTemplate', launchTemplate.id ?? launchTemplate.name, 'to have an id or a name.'),
      ]
    : [];

export const nodesCanReadTheirUserData: Rule = ({ metadata }) =>
  metadata.endpoint === 'disabled'
    ? [
        problem(
          'MetadataDisabled',
          'metadata.endpoint',
          'A node reads its user data and credentials from the metadata service, so it could not join. To keep pods from it, leave hopLimit at 1.',
        ),
      ]
    : [];

export const existingRoleIsLeftAlone: Rule = ({ iam: { role, instanceProfile, ...created } }) => {
  const fields = Object.entries(created).map(([name, value]) => [`iam.${name}`, value]);
  const reason = 'shapes a created role, and an existing one is never changed. Remove it, or let the role be created.';
  return (role ?? instanceProfile) ? inapplicable(Object.fromEntries(fields), reason) : [];
};

/** A role cannot move, so another path needs a role of another name. */
export const namedRoleKeepsItsPath: Rule = ({ iam }) =>
  atMostOne({ 'iam.roleName': iam.roleName, 'iam.path': iam.path });
