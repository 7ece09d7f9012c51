import type { Instance } from '@aws-sdk/client-ec2';
import type { Cluster } from '@aws-sdk/client-eks';
import type { Aws } from '../../aws/clients.ts';
import { classify } from '../../aws/errors.ts';
import type { Obstacle } from '../../plan/join/obstacle.ts';
import type { Plan } from '../../plan/types.ts';
import type { Cause } from '../../spec/status.ts';

/** `certain` says that the instance cannot join however long we wait. The message follows "i-... has not joined: ". */
export type Finding = Cause & { certain: boolean };

export interface Case {
  aws: Aws;
  plan: Plan;
  instance: Instance;
  /** Unset for a control plane that its owner runs. */
  eksCluster: Cluster | undefined;
}

export type Check = (subject: Case) => Promise<Finding | undefined>;

export function findingOf(errorClass: Finding['class'], obstacle: Obstacle | undefined): Finding | undefined {
  if (!obstacle) return undefined;
  const { code, fact, advice, certain } = obstacle;
  return { class: errorClass, code, message: `${fact}.`, nextAction: advice, certain };
}

/** One look that AWS or the cluster refuses must not hide what the others show. */
export function unlessRefused<T>(look: Promise<T>): Promise<T | undefined> {
  return look.catch((error) => {
    if (!classify(error)) throw error;
    return undefined;
  });
}
