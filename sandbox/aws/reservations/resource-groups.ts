import {
  CreateGroupCommand,
  DeleteGroupCommand,
  GetGroupCommand,
  GetTagsCommand,
  GroupResourcesCommand,
  ListGroupResourcesCommand,
  TagCommand,
  UngroupResourcesCommand,
  UntagCommand,
} from '@aws-sdk/client-resource-groups';
import * as z from 'zod';
import { scheduleAt } from '../agenda.ts';
import { rememberDeleted } from '../assume.ts';
import { fail } from '../aws-error.ts';
import { arnOf, type Context } from '../context.ts';
import { page } from '../paging.ts';
import { operation, type Service } from '../service.ts';
import { own } from '../state/wire.ts';
import { setting } from '../world/facts.ts';
import { findResourceGroup } from './assumed.ts';
import { rematch } from './matching.ts';
import { type ResourceGroup, reservationArn, resourceGroupsIn, visibleReservation } from './state.ts';

const JOINING_MS = 3000;
const RESERVATION_TYPE = 'AWS::EC2::CapacityReservation';

const badRequest = (message: string): never => fail('BadRequestException', message);

const getGroup = (context: Context, reference = ''): ResourceGroup =>
  findResourceGroup(context, reference) ?? fail('NotFoundException', `Cannot find group ${reference}.`, 404);

const outline = ({ arn, name }: ResourceGroup) => ({ Group: { GroupArn: arn, Name: name } });

const idIn = (arn: string): string => arn.slice(arn.lastIndexOf('/') + 1);

function addGroup(context: Context, group: Omit<ResourceGroup, 'arn'>): ResourceGroup {
  const added = { ...group, arn: arnOf(context, 'resource-groups', `group/${group.name}`) };
  resourceGroupsIn(context)[group.name] = added;
  return added;
}

const createGroup = operation(CreateGroupCommand, ({ Name = '', Tags = {}, Configuration = [] }, context) => {
  if (!/^[\w.-]{1,300}$/.test(Name) || /^aws/i.test(Name)) badRequest(`The group name ${Name} is not valid.`);
  if (own(resourceGroupsIn(context), Name)) badRequest('Cannot create group: group already exists');
  const isPool = Configuration.some(({ Type }) => Type === 'AWS::EC2::CapacityReservationPool');
  const allowed = Configuration.find(({ Type }) => Type === 'AWS::ResourceGroups::Generic')?.Parameters?.find(
    (parameter) => parameter.Name === 'allowed-resource-types',
  );
  if (isPool && allowed?.Values?.join() !== RESERVATION_TYPE) badRequest(`A pool must allow only ${RESERVATION_TYPE}.`);
  return { ...outline(addGroup(context, { name: Name, tags: Tags, isPool, members: {} })), Tags };
});

const deleteGroup = operation(DeleteGroupCommand, (input, context) => {
  const group = getGroup(context, input.Group ?? input.GroupName);
  delete resourceGroupsIn(context)[group.name];
  rememberDeleted(context, 'ResourceGroups', group.name);
  return outline(group);
});

function checkedArns(arns: string[] = []): string[] {
  return arns.length >= 1 && arns.length <= 10 ? arns : badRequest('ResourceArns must have 1 to 10 members.');
}

const groupResources = operation(GroupResourcesCommand, (input, context) => {
  const group = getGroup(context, input.Group);
  const arns = checkedArns(input.ResourceArns);
  const known = arns.filter((arn) => {
    const reservation = visibleReservation(context, idIn(arn));
    return reservation && reservationArn(context, reservation) === arn;
  });
  for (const arn of known) group.members[idIn(arn)] ??= context.now + JOINING_MS;
  scheduleAt(context, context.now + JOINING_MS, 'reservationJoinsGroup', group.arn);
  const Failed = arns
    .filter((arn) => !known.includes(arn))
    .map((ResourceArn) => ({ ResourceArn, ErrorCode: 'ResourceNotFound', ErrorMessage: 'No such reservation.' }));
  return { Succeeded: [], Pending: known.map((ResourceArn) => ({ ResourceArn })), Failed };
});

/** Instances stay in a reservation that leaves their group. */
const ungroupResources = operation(UngroupResourcesCommand, (input, context) => {
  const group = getGroup(context, input.Group);
  const Succeeded = checkedArns(input.ResourceArns);
  for (const arn of Succeeded) delete group.members[idIn(arn)];
  return { Succeeded, Pending: [], Failed: [] };
});

const listResources = operation(ListGroupResourcesCommand, (input, context) => {
  const { members } = getGroup(context, input.Group ?? input.GroupName);
  const resources = Object.entries(members).flatMap(([id, joinsAt]) => {
    const reservation = visibleReservation(context, id);
    if (!reservation) return [];
    const Identifier = { ResourceArn: reservationArn(context, reservation), ResourceType: RESERVATION_TYPE };
    return [{ Identifier, Status: joinsAt > context.now ? { Name: 'PENDING' as const } : undefined }];
  });
  const { items, next } = page(context, resources, { token: input.NextToken, limit: input.MaxResults ?? 50 });
  return { Resources: items, NextToken: next };
});

const absorbInto = (context: Context, arn: string): void =>
  rematch(context, ({ reservationRequest }) => reservationRequest.groupArns.includes(arn));

const statedGroups = setting(
  z.array(z.strictObject({ Name: z.string(), GroupArn: z.string().optional(), Members: z.array(z.string()) })),
  (context, groups) => {
    for (const { Name, Members } of groups) {
      const members = Object.fromEntries(Members.map((member) => [idIn(member), context.now]));
      absorbInto(context, addGroup(context, { name: Name, tags: {}, isPool: true, members }).arn);
    }
  },
);

export const resourceGroups: Service = {
  name: 'resource-groups',
  protocol: 'restJson',
  operations: [
    createGroup,
    deleteGroup,
    groupResources,
    ungroupResources,
    listResources,
    operation(GetGroupCommand, (input, context) => outline(getGroup(context, input.Group ?? input.GroupName))),
    operation(TagCommand, ({ Arn, Tags }, context) => {
      Object.assign(getGroup(context, Arn).tags, Tags);
      return { Arn, Tags };
    }),
    operation(UntagCommand, ({ Arn, Keys }, context) => {
      for (const key of Keys) delete getGroup(context, Arn).tags[key];
      return { Arn, Keys };
    }),
    operation(GetTagsCommand, ({ Arn }, context) => ({ Arn, Tags: getGroup(context, Arn).tags })),
  ],
  events: { reservationJoinsGroup: absorbInto },
  world: { ResourceGroups: statedGroups },
};
