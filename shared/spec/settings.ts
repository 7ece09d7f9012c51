/** What an installation knows about itself. */
export interface Settings {
  installation: string;
  partition: string;
  account: string;
  region: string;
  table: string;
  eventBus: string;
  /** A state machine's ARN is this followed by its name. */
  stateMachinePrefix: string;
  /** Unset, the pipeline works with the credentials that it has, in their account alone. */
  memberRole?: string;
  /** The name of the policy, in each member account, that bounds the node roles created there. */
  nodeBoundary?: string;
  /** It runs only for as long as a command does, so it neither hears AWS's events nor watches nodes. */
  isLocal?: boolean;
}

export function readSettings(env: Record<string, string | undefined>): Settings {
  const required = (name: string): string => {
    const value = env[name];
    if (!value) throw new Error(`The environment variable ${name} is not set.`);
    return value;
  };
  return {
    installation: required('NODEYARD_INSTALLATION'),
    partition: required('NODEYARD_PARTITION'),
    account: required('NODEYARD_ACCOUNT'),
    region: required('AWS_REGION'),
    table: required('NODEYARD_TABLE'),
    eventBus: required('NODEYARD_EVENT_BUS'),
    stateMachinePrefix: required('NODEYARD_STATE_MACHINE_PREFIX'),
    memberRole: env.NODEYARD_MEMBER_ROLE || undefined,
    nodeBoundary: env.NODEYARD_NODE_BOUNDARY || undefined,
  };
}
