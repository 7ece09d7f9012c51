import { GetParameterCommand, GetParametersCommand, Parameter$, PutParameterCommand } from '@aws-sdk/client-ssm';
import { mayAssume, noteAssumption, wishFor } from './assume.ts';
import { fail } from './aws-error.ts';
import { arnOf, type Context, digest } from './context.ts';
import { fixedId } from './ec2/assumed-network.ts';
import { IMAGES } from './ec2/images.ts';
import { put } from './ec2/kind.ts';
import { inventImage } from './images/custom.ts';
import { publicParameter } from './images/parameters.ts';
import { operation, type Service } from './service.ts';
import type { Parameter } from './state/identity.ts';
import { own } from './state/wire.ts';
import { facts } from './world/facts.ts';
import { fieldOf } from './world/wishes.ts';

function newParameter(context: Context, outline: Parameter): Parameter {
  const ARN = arnOf(context, 'ssm', `parameter/${outline.Name.replace(/^\//, '')}`);
  return { ARN, Type: 'String', DataType: 'text', Version: 1, LastModifiedDate: context.now, ...outline };
}

/** The parameter of a request's image holds an image. Any other holds a secret in the form of a bootstrap token. */
function assumeParameter(context: Context, Name: string): Parameter | undefined {
  if (Name.startsWith('/nodeyard/relays/') || !mayAssume(context, 'Parameters', Name)) return undefined;
  const wish = wishFor(context, Name);
  const namesImage = wish ? fieldOf(wish, 'image').ssmParameter === Name : /\bami\b|image/i.test(Name);
  const outline: Parameter = namesImage
    ? { Name, Value: put(context, IMAGES, inventImage(context, fixedId(context, 'ami', Name), Name)).ImageId }
    : { Name, Value: digest(Name, 22).replace(/^.{6}/, '$&.'), Type: 'SecureString' };
  noteAssumption(context, 'Parameters', Name, `The parameter ${Name} exists.`);
  context.region.parameters[Name] = newParameter(context, outline);
  return context.region.parameters[Name];
}

export function findParameter(context: Context, nameOrArn: string): Parameter | undefined {
  const Name = nameOrArn.replace(/^arn:.*?:parameter/, '');
  const held = own(context.region.parameters, Name);
  if (held || !Name.startsWith('/aws/service/')) return held ?? assumeParameter(context, Name);
  const Value = publicParameter(context, Name);
  return Value === undefined ? undefined : newParameter(context, { Name, Value });
}

function shown(parameter: Parameter, withDecryption: boolean | undefined): Parameter {
  const isSealed = parameter.Type === 'SecureString' && !withDecryption;
  return isSealed ? { ...parameter, Value: `AQICAH${digest(parameter.Value, 58)}` } : parameter;
}

const getParameter = operation(GetParameterCommand, ({ Name, WithDecryption }, context) => ({
  Parameter: shown(
    findParameter(context, Name) ?? fail('ParameterNotFound', `Parameter ${Name} not found.`),
    WithDecryption,
  ),
}));

const getParameters = operation(GetParametersCommand, ({ Names, WithDecryption }, context) => {
  if (Names.length < 1 || Names.length > 10) fail('ValidationException', 'A call takes 1 to 10 names.');
  return {
    Parameters: Names.flatMap((name) => findParameter(context, name) ?? []).map((one) => shown(one, WithDecryption)),
    InvalidParameters: Names.filter((name) => !findParameter(context, name)),
  };
});

const putParameter = operation(PutParameterCommand, ({ Name, Value, Type, Overwrite }, context) => {
  const held = own(context.region.parameters, Name);
  if (held && !Overwrite) fail('ParameterAlreadyExists', 'The parameter already exists.');
  const Version = (held?.Version ?? 0) + 1;
  context.region.parameters[Name] = newParameter(context, {
    Name,
    Value,
    Type: Type ?? held?.Type ?? 'String',
    Version,
  });
  return { Version, Tier: 'Standard' as const };
});

const statedParameters = facts<Parameter>(Parameter$, ['Name', 'Value'], (context, fact) => {
  context.region.parameters[fact.Name] = newParameter(context, fact);
});

export const ssm: Service = {
  name: 'ssm',
  protocol: 'awsJson',
  operations: [getParameter, getParameters, putParameter],
  world: { Parameters: statedParameters },
};
