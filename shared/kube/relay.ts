import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { cached } from '../aws/cache.ts';
import type { Aws } from '../aws/clients.ts';
import { classify } from '../aws/errors.ts';

const REUSE_SECONDS = 120;

/**
 * The name of the cluster's relay function, if it has one. deploy/cluster-access.yml leaves it in a parameter: with a
 * well-known name instead, anybody who may create a function would be sent the cluster's tokens.
 */
export function findRelay(aws: Aws, clusterName: string, reuseSeconds = REUSE_SECONDS): Promise<string | undefined> {
  const read = async () => {
    const command = new GetParameterCommand({ Name: `/nodeyard/relays/${clusterName}` });
    try {
      return (await aws.client(SSMClient).send(command)).Parameter?.Value;
    } catch (error) {
      // A role that may not read the parameter has no relay to call.
      if (['Invalid', 'Denied'].includes(classify(error)?.name ?? '')) return undefined;
      throw error;
    }
  };
  return cached(aws, `relay ${clusterName} ${reuseSeconds}`, reuseSeconds, read);
}
