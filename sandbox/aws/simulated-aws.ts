import type { AwsCredentialIdentity } from '@smithy/types';
import { type ClusterTransport, createKubeTransport } from '../kube/transport.ts';
import { takeDue } from './agenda.ts';
import { rememberGroups } from './autoscaling/stale-reads.ts';
import { callerOf, type Identity, issueCredentials } from './callers.ts';
import { type Context, contextIn } from './context.ts';
import { answerRequest } from './front-door.ts';
import { findLeftovers, type Leftover } from './leftovers.ts';
import { register } from './registry.ts';
import type { Call, Interceptor, Service } from './service.ts';
import { SERVICES } from './services.ts';
import { type Assumption, type Cloud, OWN_ACCOUNT, STATE_FORMAT } from './state/cloud.ts';
import { type Timings, timingsSchema } from './state/conditions.ts';
import type { Caller } from './state/identity.ts';
import type { WireRequest, WireResponse } from './wire/protocols.ts';
import { type RequestHandler, requestHandlerFor } from './wire/request-handler.ts';
import { noteWishes } from './world/requests.ts';
import { addWorld } from './world/world.ts';

export interface SimulatedAws {
  requestHandler: RequestHandler;
  kubeTransport: ClusterTransport;
  answer(request: WireRequest): Promise<WireResponse>;
  credentialsFor(identity: Identity): AwsCredentialIdentity;
  callerOf(accessKeyId: string): Caller;
  /** The live state at this moment. The defaults are the own account and us-east-1. */
  contextOf(place?: { account?: string; region?: string }): Context;
  /** Throws `WorldError` for a bad document, and then changes nothing. */
  addWorld(document: unknown): void;
  /** Shows the simulator the node group requests in a document, so that what it assumes for them fits. */
  expectRequests(document: unknown): void;
  readonly assumptions: Assumption[];
  snapshot(): Cloud;
  leftovers(groupId?: string): Leftover[];
  /** The latest interceptor sees a call first. Gives a function that removes it. */
  intercept(interceptor: Interceptor): () => void;
  /** Refuses a call by throwing `AwsError`. */
  authorize?: (call: Call) => void;
  /** Runs the interceptors and `authorize` around `perform`, for services that have a wire of their own too. */
  dispatch<Output>(call: Call, perform: () => Output | Promise<Output>): Promise<Output>;
  addService(service: Service): void;
}

export interface SimulatorOptions {
  snapshot?: Cloud;
  timings?: Partial<Timings>;
}

const copy = (cloud: Cloud): Cloud => JSON.parse(JSON.stringify(cloud));

const emptyCloud = (): Cloud => ({
  format: STATE_FORMAT,
  serial: 0,
  timings: timingsSchema.parse({}),
  conditions: {},
  imageGeneration: 0,
  accounts: {},
  callers: {},
  endpoints: {},
  agenda: [],
  assumptions: [],
  extensions: {},
});

function openCloud({ snapshot, timings }: SimulatorOptions): Cloud {
  if (snapshot && snapshot.format !== STATE_FORMAT) {
    throw new Error(`The sandbox was saved in format ${snapshot.format}, and this release reads ${STATE_FORMAT}.`);
  }
  const cloud = snapshot ? copy(snapshot) : emptyCloud();
  if (timings) cloud.timings = timingsSchema.parse({ ...cloud.timings, ...timings });
  return cloud;
}

const BUILT_IN = register(SERVICES);

export function createSimulatedAws(options: SimulatorOptions = {}): SimulatedAws {
  const cloud = openCloud(options);
  const added: Service[] = [];
  let registry = BUILT_IN;
  let interceptors: Interceptor[] = [];

  /** Nothing happens between calls. Each call first lets all that was due happen, at its own time. */
  function catchUp(): Pick<Context, 'cloud' | 'now'> {
    const now = Date.now();
    for (let due = takeDue(cloud.agenda, now); due; due = takeDue(cloud.agenda, now)) {
      const happen = registry.events[due.event];
      if (!happen) throw new Error(`No service of the sandbox has the event ${due.event}.`);
      const context = contextIn({ cloud, now: due.at }, due.account, due.region);
      rememberGroups(context);
      happen(context, due.subject);
    }
    return { cloud, now };
  }

  const aws: SimulatedAws = {
    requestHandler: requestHandlerFor((request) => aws.answer(request)),
    kubeTransport: createKubeTransport({ contextOf: () => aws.contextOf() }),
    answer: (request) => answerRequest(aws, registry, request),
    credentialsFor: (identity) => issueCredentials(cloud, identity),
    callerOf: (accessKeyId) => callerOf(cloud, accessKeyId),
    contextOf: ({ account = OWN_ACCOUNT, region = 'us-east-1' } = {}) => contextIn(catchUp(), account, region),
    addWorld: (document) => addWorld(cloud, registry.worldKinds, document, catchUp().now),
    expectRequests: (document) => noteWishes(catchUp(), document),
    assumptions: cloud.assumptions,
    snapshot: () => copy(catchUp().cloud),
    leftovers: (groupId) => findLeftovers(catchUp().cloud, groupId),
    intercept(interceptor) {
      interceptors = [interceptor, ...interceptors];
      return () => {
        interceptors = interceptors.filter((other) => other !== interceptor);
      };
    },
    dispatch<Output>(call: Call, perform: () => Output | Promise<Output>) {
      const chain = interceptors;
      const proceed = async (index: number): Promise<unknown> => {
        const interceptor = chain[index];
        if (interceptor) return interceptor(call, () => proceed(index + 1) as Promise<object>);
        aws.authorize?.(call);
        return perform();
      };
      return proceed(0) as Promise<Output>;
    },
    addService(service) {
      added.push(service);
      registry = register([...SERVICES, ...added]);
    },
  };
  return aws;
}
