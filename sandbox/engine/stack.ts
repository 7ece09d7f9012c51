import type { StateMachineDefinition } from 'aws-local-stepfunctions';
import type { Statement } from '../aws/policy/statements.ts';
import { readYamlAsset } from './assets.ts';
import { evaluatorFor, type Place, type Template } from './cloudformation.ts';
import type { EventPattern } from './event-pattern.ts';
import { readService } from './serverless-variables.ts';

export interface StackFunction {
  name: string;
  arn: string;
  handler: string;
  timeout: number;
  memorySize: number;
  /** The function's name stands for the one that CloudFormation would make up. */
  role: { name: string; arn: string; statements: Statement[] };
}

export interface Stack extends Place {
  environment: Record<string, string>;
  functions: Record<string, StackFunction>;
  /** By ARN. */
  stateMachines: Record<string, { id: string; name: string; definition: StateMachineDefinition }>;
  rules: { functionName: string; pattern: EventPattern }[];
  schedules: { functionName: string; seconds: number }[];
  apiFunction: string;
  table: { TableName: string };
}

interface ServiceFunction {
  handler: string;
  timeout?: number;
  memorySize?: number;
  events?: { http?: object; schedule?: string; eventBridge?: { pattern: EventPattern } }[];
}

interface Service {
  custom: { prefix: string; rolePath: string; statements: Record<string, unknown> };
  provider: { timeout: number; memorySize: number; environment: object };
  functions: Record<string, ServiceFunction>;
  stepFunctions: { stateMachines: Record<string, { id: string; name: string; definition: StateMachineDefinition }> };
  resources: Template[];
}

const UNIT_SECONDS: Record<string, number> = { minute: 60, hour: 3600, day: 86_400 };

function secondsOf(schedule: string): number {
  const [, count, unit = ''] = schedule.match(/^rate\((\d+) (minute|hour|day)s?\)$/) ?? [];
  if (!count) throw new Error(`The embedded engine knows only rate schedules, not ${schedule}.`);
  return Number(count) * (UNIT_SECONDS[unit] as number);
}

function read(installation: string, place: Place): Stack {
  const { custom, provider, ...service } = readService({ stage: installation, region: place.region }) as Service;
  const merged = (section: keyof Template) => Object.assign({}, ...service.resources.map((part) => part[section]));
  const template: Template = { Conditions: merged('Conditions'), Resources: merged('Resources') };
  const arn = (service: string, resource: string) =>
    `arn:${place.partition}:${service}:${place.region}:${place.account}:${resource}`;
  const machines = Object.entries(service.stepFunctions.stateMachines).map(([key, { id, name, definition }]) => ({
    id,
    arn: arn('states', `stateMachine:${name}`),
    name: key,
    definition,
  }));
  const evaluate = evaluatorFor(template, place, Object.fromEntries(machines.map(({ id, arn }) => [id, arn])));

  const functions = Object.entries(service.functions).map(([name, { handler, timeout, memorySize }]) => ({
    name,
    arn: arn('lambda', `function:${custom.prefix}-${name}`),
    handler,
    timeout: timeout ?? provider.timeout,
    memorySize: memorySize ?? provider.memorySize,
    role: {
      name,
      arn: `arn:${place.partition}:iam::${place.account}:role${custom.rolePath}${name}`,
      statements: evaluate<Statement[]>(custom.statements[name] ?? []),
    },
  }));
  const triggers = Object.entries(service.functions).flatMap(([functionName, { events = [] }]) =>
    events.map((event) => ({ functionName, ...event })),
  );

  return {
    ...place,
    environment: { ...evaluate<object>(provider.environment), AWS_REGION: place.region },
    functions: Object.fromEntries(functions.map((definition) => [definition.name, definition])),
    stateMachines: Object.fromEntries(machines.map((machine) => [machine.arn, machine])),
    rules: triggers.flatMap(({ functionName, eventBridge }) =>
      eventBridge ? [{ functionName, pattern: evaluate<EventPattern>(eventBridge.pattern) }] : [],
    ),
    schedules: triggers.flatMap(({ functionName, schedule }) =>
      schedule ? [{ functionName, seconds: secondsOf(schedule) }] : [],
    ),
    apiFunction: triggers.find(({ http }) => http)?.functionName ?? '',
    table: evaluate(template.Resources.Table?.Properties),
  };
}

const stacks = new Map<string, Stack>();

/** What deploying serverless.yml there, with that stage, would set up. */
export function loadStack(installation: string, place: Place): Stack {
  const key = JSON.stringify([installation, place]);
  const stack = stacks.get(key) ?? read(installation, place);
  stacks.set(key, stack);
  return stack;
}

export const exampleConfig = (): unknown => readYamlAsset('nodeyard.config.yml');

/** The cap on runs spares the quotas of Lambda and Step Functions, which one process does not draw on. */
export function embeddedConfig(): object {
  const example = exampleConfig() as { limits: object };
  return { ...example, limits: { ...example.limits, runsInFlight: 'unlimited' } };
}
