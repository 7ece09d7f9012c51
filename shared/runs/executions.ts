import { DescribeExecutionCommand, SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import { hubClient } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';

/**
 * The run protocol of groups, fleets and rebalancing: a claim is written to the table first, and then an execution of its
 * name is started. Whoever finds a claim may start it, since a name starts only once, or replace one that has ended.
 */
export interface Claim {
  machine: 'provision' | 'teardown' | 'fleet' | 'rebalance' | 'heal';
  execution: string;
}

export async function startClaim(host: Host, { machine, execution }: Claim, input: object): Promise<void> {
  const stateMachineArn = host.settings.stateMachinePrefix + machine;
  try {
    await hubClient(host, SFNClient).send(
      new StartExecutionCommand({ stateMachineArn, name: execution, input: JSON.stringify(input) }),
    );
  } catch (error) {
    if ((error as Error).name !== 'ExecutionAlreadyExists') throw error;
  }
}

/** The status of a claim's execution, or nothing if it was never started. */
export async function claimStatus(host: Host, { machine, execution }: Claim): Promise<string | undefined> {
  const executionArn = `${host.settings.stateMachinePrefix.replace(':stateMachine:', ':execution:')}${machine}:${execution}`;
  try {
    return (await hubClient(host, SFNClient).send(new DescribeExecutionCommand({ executionArn }))).status;
  } catch (error) {
    if ((error as Error).name === 'ExecutionDoesNotExist') return undefined;
    throw error;
  }
}
