import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import type { Check, DoctorReport } from '../spec/api.ts';
import { checkAccount, checkMemberRole } from './account-checks.ts';
import { skipped } from './check.ts';
import { CLUSTER_CHECKS, checkCluster } from './cluster-checks.ts';
import { checkHealthWatch, HEALTH_CHECKS } from './event-checks.ts';

type Patient = Pick<DoctorReport, 'account' | 'region' | 'cluster'>;

async function runChecks(host: Host, patient: Patient): Promise<Check[]> {
  // A host of its own has no cached session, which could outlive the role that it was taken from.
  const aws = connect({ ...host }, patient, 'read');
  const memberRole = await checkMemberRole(aws);
  if (memberRole.result === 'failed') {
    const rest = [
      'node-boundary',
      'service-linked-roles',
      ...HEALTH_CHECKS,
      ...(patient.cluster ? CLUSTER_CHECKS : []),
    ];
    return [memberRole, ...skipped(rest, 'Needs the member role.')];
  }
  const others = await Promise.all([
    checkAccount(aws),
    checkHealthWatch(aws),
    patient.cluster ? checkCluster(aws, patient.cluster) : [],
  ]);
  return [memberRole, ...others.flat()];
}

/** Tries, with reads alone, what the pipeline will need of an account and a cluster. */
export async function examine(host: Host, patient: Patient): Promise<DoctorReport> {
  const checks = await runChecks(host, patient);
  return { ...patient, healthy: checks.every(({ result }) => result !== 'failed'), checks };
}
