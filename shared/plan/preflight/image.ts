import { problem, warning } from '../../spec/problem.ts';
import type { ImagedDraft } from '../draft.ts';
import { imagePath } from '../image/resolve.ts';
import { minorOf, namesOwnImage } from '../image/variant.ts';
import { acceleratorOf, architectureOf, hasOtherAccelerator, isFirstGraviton, nameOf } from '../machines/hardware.ts';
import { eachType, launchBlocker, type PlanRule } from './rule.ts';

const imageFitsTheTypes: PlanRule = ({ spec, image: { pin }, types: [type = {}] }) => {
  const wanted = architectureOf(type);
  if (!wanted || pin.architecture === wanted) return [];
  const message = `The image ${pin.id} is for ${pin.architecture}, but ${nameOf(type)} is ${wanted}. Choose an ${wanted} image, or another type.`;
  return [problem('ImageArchitectureMismatch', imagePath(spec), message)];
};

const imageBootsOnTheTypes: PlanRule = (draft) => {
  const { image, context } = draft;
  const mode = image.described?.BootMode;
  const isAsBefore = !image.isNew && `${context.pins.instanceTypes?.names}` === `${draft.site.typeNames}`;
  const complain = (type: ImagedDraft['types'][number]) => {
    if (image.family === 'al2023' && isFirstGraviton(type)) {
      return 'has the first Graviton processor, on which Amazon Linux 2023 does not boot. Use a later one, such as m6g.';
    }
    const modes: string[] = type.SupportedBootModes ?? [];
    const fits = !mode || mode === 'uefi-preferred' || modes.length === 0 || modes.includes(mode);
    return !fits && `boots by ${modes.join(' or ')}, and the image ${image.pin.id} by ${mode} alone.`;
  };
  return eachType(draft, 'ImageCannotBoot', complain, launchBlocker(draft, { isAsBefore }));
};

const FIRST_ULTRASERVER_MINOR = 33;

const ultraServersAreSupported: PlanRule = (draft) =>
  eachType(draft, 'VersionTooOld', (type) => {
    const isTooOld = !draft.spec.kubeadm && minorOf(draft.image.pin.kubernetesVersion) < FIRST_ULTRASERVER_MINOR;
    return (
      isTooOld && nameOf(type).startsWith('p6e-') && `needs Kubernetes 1.${FIRST_ULTRASERVER_MINOR} or later on EKS.`
    );
  });

/** Each family ignores the others' user data. Only Windows is more than a guess from the image's name. */
const imageIsOfItsFamily: PlanRule = ({ image: { family, apparentFamily, pin } }) => {
  if (!apparentFamily || apparentFamily === family || (family === 'kubeadm' && apparentFamily !== 'windows')) return [];
  const message = `The image ${pin.id} looks like ${apparentFamily}, and such nodes would not join with ${family}'s user data.`;
  return [(apparentFamily === 'windows' ? problem : warning)('ImageFamilyMismatch', 'image.family', message)];
};

const stockImageHasDrivers: PlanRule = ({ spec, image: { family, pin }, types }) => {
  const lacksDrivers =
    ['ubuntu', 'windows', 'kubeadm'].includes(family) || (family === 'al2' && pin.architecture === 'arm64');
  const other = types.find(hasOtherAccelerator);
  const type = other ?? types.find((one) => lacksDrivers && acceleratorOf(one) !== 'standard');
  if (!type || namesOwnImage(spec.image)) return [];
  const advice = other ? 'Install one, or name an image that has it.' : 'Install one, or use al2023.';
  const message = `The stock ${family} image has no driver for the accelerators of ${nameOf(type)}. ${advice}`;
  return [warning('ImageLacksDrivers', 'image.family', message)];
};

const windowsCanRunHere: PlanRule = ({ spec, image, cluster }) => {
  if (image.family !== 'windows') return [];
  return [
    ...(cluster.ipFamily === 'ipv6'
      ? [problem('Ipv6NotSupported', 'image.family', 'Windows nodes cannot join an IPv6 cluster.')]
      : []),
    ...(spec.efa
      ? [problem('EfaNotSupported', 'efa', 'EFA does not bypass the kernel on Windows. Remove efa, or use Linux.')]
      : []),
  ];
};

const imageHasEna: PlanRule = ({ spec, image: { pin }, types }) => {
  const needsEna = spec.network.enaExpress || types.some(({ NetworkInfo }) => NetworkInfo?.EnaSupport === 'required');
  if (pin.ena || !needsEna) return [];
  const message = `The image ${pin.id} is not marked as having the ENA driver, which these nodes need.`;
  return [problem('ImageLacksEna', imagePath(spec), message)];
};

/** Kubernetes' version skew policy. An earlier choice only warns, so that the group can still be scaled. */
const versionsAreClose: PlanRule = ({ spec, image: { pin, isNew }, cluster }) => {
  const behind = minorOf(cluster.version) - minorOf(pin.kubernetesVersion);
  const allowed = minorOf(cluster.version) < 28 ? 2 : 3;
  if (behind >= 0 && behind <= allowed) return [];
  const rule =
    behind < 0
      ? 'Nodes may not be newer: upgrade the control plane first.'
      : `Nodes may trail by ${allowed} minor versions.`;
  const message = `The nodes would run Kubernetes ${pin.kubernetesVersion}, and the cluster runs ${cluster.version}. ${rule}`;
  const path = spec.image.kubernetesVersion ? 'image.kubernetesVersion' : imagePath(spec);
  return [(isNew ? problem : warning)('VersionSkew', path, isNew ? message : `${message} Run nodeyard upgrade.`)];
};

const newManagedGroupsAreCurrent: PlanRule = (draft, plan) => {
  const { spec, image, cluster, context } = draft;
  const createsOne = plan.units.some(
    ({ name, needsSuccessor }) => needsSuccessor || context.held.every((held) => held.name !== name),
  );
  const isReported = versionsAreClose(draft, plan).some(({ severity }) => severity === 'error');
  if (!image.amiType || !createsOne || image.pin.kubernetesVersion === cluster.version || isReported) return [];
  const isAsked = spec.image.kubernetesVersion ?? spec.image.release;
  const advice = isAsked
    ? 'Ask for that version, or set type: self-managed.'
    : 'This change needs a new group: run nodeyard upgrade first.';
  const message = `EKS creates managed groups only at the cluster's version, ${cluster.version}, not ${image.pin.kubernetesVersion}. ${advice}`;
  return [problem('VersionSkew', spec.image.kubernetesVersion ? 'image.kubernetesVersion' : imagePath(spec), message)];
};

const managedGroupsNeverGoBack: PlanRule = ({ spec, image, context }, { units }) => {
  const earlier = context.pins.image;
  const updatesOne = units.some(({ name }) => context.held.some((held) => held.name === name));
  if (!image.amiType || !earlier?.release || !image.pin.release || !updatesOne) return [];
  // Within a version, a new group can take over. EKS creates none at an earlier version than the cluster's.
  const [from, to] = [earlier.kubernetesVersion, image.pin.kubernetesVersion];
  if (to.localeCompare(from, 'en', { numeric: true }) >= 0) return [];
  const message = `EKS cannot take a managed group back from ${from} to ${to}. Name the older image by image.id, which makes a new group.`;
  return [problem('ImageDowngrade', imagePath(spec), message)];
};

export const imageRules: PlanRule[] = [
  imageFitsTheTypes,
  imageBootsOnTheTypes,
  ultraServersAreSupported,
  imageIsOfItsFamily,
  stockImageHasDrivers,
  windowsCanRunHere,
  imageHasEna,
  versionsAreClose,
  newManagedGroupsAreCurrent,
  managedGroupsNeverGoBack,
];
