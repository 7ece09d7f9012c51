import type { Instance } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import { type Aws, connect } from '../aws/clients.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { listReservations } from '../aws/reservations/describe.ts';
import { isShuttingDown, ownInstances } from '../aws/reservations/instances.ts';
import { listMembers } from '../aws/reservations/members.ts';
import { stateOf } from '../group/status.ts';
import type { Location, LocationSurvey, SurveyedGroup, SurveyedNode } from '../plan/allocation/survey.ts';
import { locationKey } from '../plan/allocation/survey.ts';
import { ownGroupName } from '../plan/reservations/own-group.ts';
import { UPCOMING_STATES } from '../plan/reservations/window.ts';
import { ownAsgs } from '../resources/cluster-asgs.ts';
import { byGroupTag } from '../spec/ownership.ts';
import { isPast } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { allGroups } from '../store/groups.ts';
import { locationsInBatch } from './batches.ts';
import { isInPlay, standingOf } from './standing.ts';
import { storedProgress, storedSurvey } from './store.ts';

export interface SurveyInput {
  id: string;
  round: number;
  batch: number;
}

function nodesOf(instances: Instance[], { desired: { pins } }: GroupRecord): SurveyedNode[] {
  const { ids = [], names = [] } = pins.zones ?? {};
  return instances
    .filter(({ InstanceLifecycle }) => InstanceLifecycle !== 'spot')
    .sort((a, b) => Number(b.LaunchTime) - Number(a.LaunchTime))
    .map(({ InstanceId = '', InstanceType = '', Placement = {}, PlatformDetails, CapacityReservationId }) => ({
      id: InstanceId,
      instanceType: InstanceType,
      zoneId: Placement.AvailabilityZoneId ?? ids[names.indexOf(Placement.AvailabilityZone ?? '')] ?? '',
      platform: PlatformDetails ?? 'Linux/UNIX',
      tenancy: Placement.Tenancy ?? 'default',
      reservationId: CapacityReservationId,
    }));
}

export async function surveyGroups(
  aws: Aws,
  records: GroupRecord[],
  known?: Instance[],
): Promise<Pick<LocationSurvey, 'groups' | 'vacating'>> {
  const [everyInstance, autoScalingGroups] = await Promise.all([
    known ?? ownInstances(aws),
    (records.some(isInPlay) ? ownAsgs(aws) : Promise.resolve([])).then(byGroupTag),
  ]);
  const instances = byGroupTag(everyInstance.filter((instance) => !isShuttingDown(instance)));
  const vacating = everyInstance
    .filter(isShuttingDown)
    .flatMap(({ CapacityReservationId }) => CapacityReservationId ?? []);
  const surveyGroup = async (record: GroupRecord): Promise<SurveyedGroup> => {
    const {
      id,
      desired: { generation, spec },
    } = record;
    const nodes = nodesOf(instances.get(id) ?? [], record);
    if (!isInPlay(record)) return { id, generation, nodes };
    const members = ((await listMembers(aws, ownGroupName(spec))) ?? []).map((member) => member.id);
    const pool = standingOf(record, { nodes, members, autoScalingGroups: autoScalingGroups.get(id) ?? [] });
    return { id, generation, nodes, pool };
  };
  return { groups: await pMap(records, surveyGroup, { concurrency: 4 }), vacating };
}

async function surveyLocation(
  host: Host,
  location: Location,
  round: number,
  hasPools: boolean,
): Promise<LocationSurvey> {
  const empty = { ...location, at: Date.now(), round, reservations: [], groups: [], vacating: [] };
  const aws = connect(host, location, 'read');
  const unreachable = (error: unknown): LocationSurvey => {
    const failure = classify(error);
    if (!failure) throw error;
    return { ...empty, error: failure.message };
  };
  const survey = await listReservations(aws, ['active', ...UPCOMING_STATES]).then(
    (reservations): LocationSurvey => ({ ...empty, reservations }),
    unreachable,
  );
  const hasReservations = survey.reservations.length > 0;
  if (survey.error || !(hasReservations || hasPools)) return survey;

  const everyRecord = await allGroups(host, `${locationKey(location)}/`);
  const records = everyRecord.filter((record) => !isPast(stateOf(record)));
  const hasWork = records.length > 0 && (hasReservations || records.some(isInPlay));
  return hasWork ? surveyGroups(aws, records).then((groups) => ({ ...survey, ...groups }), unreachable) : survey;
}

/** Surveys one batch of the round's locations. One that cannot be reached is noted, and the rest go on. */
export async function surveyBatch(host: Host, { id, round, batch }: SurveyInput): Promise<void> {
  const { stale, withoutPools } = await storedProgress(id, round).read(host);
  const plain = new Set(withoutPools);
  const survey = async (location: Location) =>
    storedSurvey(id, location).write(
      host,
      await surveyLocation(host, location, round, !plain.has(locationKey(location))),
    );
  await pMap(locationsInBatch(stale, batch), survey, { concurrency: 8 });
}
