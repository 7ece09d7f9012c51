import type { SecurityGroup, Subnet } from '@aws-sdk/client-ec2';
import type { VpcConfigResponse } from '@aws-sdk/client-eks';
import type { NetworkFacts } from '../facts.ts';
import type { ProxyUse } from './proxy.ts';

/** What keeps a node from joining. Preflight looks for it in a plan, and the join diagnosis in an instance. */
export interface Obstacle {
  code: string;
  /** A clause that names its subject, such as "subnet-1 has no route out". */
  fact: string;
  advice: string;
  /** Nothing that the pipeline cannot see would get the node past it. */
  certain: boolean;
}

/** A planned or a running node, as the network sees it. */
export interface NodeInNetwork {
  account: string;
  network: NetworkFacts;
  subnet: Subnet;
  /** Its own address as a range, or its subnet's range. */
  range?: string;
  /** The address itself, once it is known. */
  publicAddress: string | boolean;
  interfaces: number;
  groupIds: string[];
  /** Those of `groupIds` that could be read. */
  groups: SecurityGroup[];
  proxy: ProxyUse;
  /** Unset for a control plane that its owner runs. */
  eks?: VpcConfigResponse;
  endpoint: string;
}
