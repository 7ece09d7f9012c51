// What serverless.yml cannot say by itself: a role and a bundle for each function, the VPC, the API's stage, and that
// no parameter is dropped.
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { tsImport } from 'tsx/esm/api';

const load = (name) => tsImport(`./${name}.ts`, import.meta.url);

const VERSION = '2012-10-17';
const allow = (Action, Resource) => ({ Effect: 'Allow', Action, Resource });

/** Who called, and with what result. Bodies and queries stay out, since a request may hold user data. */
const ACCESS_LOG_FORMAT = JSON.stringify({
  requestId: '$context.requestId',
  time: '$context.requestTime',
  caller: '$context.identity.userArn',
  sourceIp: '$context.identity.sourceIp',
  method: '$context.httpMethod',
  path: '$context.path',
  status: '$context.status',
  milliseconds: '$context.responseLatency',
  refusal: '$context.error.responseType',
});

function roleFor({ statements, path, logGroup, isInVpc }) {
  const runtime = [
    allow(['logs:CreateLogStream', 'logs:PutLogEvents'], { 'Fn::GetAtt': [logGroup, 'Arn'] }),
    allow(['xray:PutTraceSegments', 'xray:PutTelemetryRecords'], '*'),
  ];
  const vpcAccess = [
    'arn:',
    { Ref: 'AWS::Partition' },
    ':iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole',
  ];
  const trust = { Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'lambda.amazonaws.com' } };
  return {
    Type: 'AWS::IAM::Role',
    Properties: {
      Path: path,
      AssumeRolePolicyDocument: { Version: VERSION, Statement: [trust] },
      ManagedPolicyArns: isInVpc ? [{ 'Fn::Join': ['', vpcAccess] }] : undefined,
      Policies: [
        { PolicyName: 'function', PolicyDocument: { Version: VERSION, Statement: [...runtime, ...statements] } },
      ],
    },
  };
}

export default class NodeyardPlugin {
  constructor(serverless, options) {
    this.serverless = serverless;
    this.options = options;
    this.service = serverless.service;
    this.provider = serverless.getProvider('aws');
    this.hooks = {
      initialize: async () => {
        await this.readParameters();
        this.configureFunctions();
        // Packaging takes a while, so a deployment that is to be refused is refused before it.
        if (serverless.processedInput.commands[0] === 'deploy') await this.checkDeployment();
      },
      'before:package:createDeploymentArtifacts': () => this.bundle(),
      'before:package:compileFunctions': () => this.namePartition(),
      'before:package:finalize': () => {
        this.addRoles();
        this.addStage();
        Object.assign(this.template.Outputs, this.parameters.outputsFor(this.values));
      },
      'after:aws:package:finalize:mergeCustomProviderResources': () => this.governRoles(),
      'after:deploy:finalize': () => this.printTarget(),
    };
  }

  get template() {
    return this.service.provider.compiledCloudFormationTemplate;
  }

  get resources() {
    return this.template.Resources;
  }

  refuse(problems) {
    if (problems.length > 0) throw new this.serverless.classes.Error(problems.join('\n'));
  }

  async readParameters() {
    this.parameters = await load('deploy-parameters');
    const { params } = this.serverless.configurationInput;
    const asText = (values = {}) => Object.fromEntries(Object.entries(values).map(([name, one]) => [name, `${one}`]));
    const given = Object.fromEntries((this.options.param ?? []).map(this.parameters.pairIn));
    this.defaults = asText(params.default);
    this.stated = { ...asText(params[this.provider.getStage()]), ...given };
    this.values = { ...this.defaults, ...this.stated };
    this.refuse(this.parameters.parameterProblems(this.stated, this.defaults));
  }

  /** Empty before the first deployment. */
  async deployedOutputs() {
    const client = new CloudFormationClient(await this.provider.getAwsSdkV3Config());
    const describe = new DescribeStacksCommand({ StackName: this.provider.naming.getStackName() });
    const described = await client.send(describe).catch((error) => {
      if (!/does not exist/.test(error.message)) throw error;
    });
    const outputs = described?.Stacks[0].Outputs ?? [];
    return Object.fromEntries(outputs.map(({ OutputKey, OutputValue }) => [OutputKey, OutputValue]));
  }

  /** The framework prints the route's pattern, which is not what the command line takes. */
  async printTarget() {
    console.log(`NODEYARD_TARGET=${(await this.deployedOutputs()).ServiceEndpoint}`);
  }

  async checkDeployment() {
    const [, subcommand] = this.serverless.processedInput.commands;
    if (subcommand === 'function') this.refuse(['The state machines call published versions. Deploy the whole stack.']);
    if (subcommand) return;
    const deployed = this.parameters.parametersIn(await this.deployedOutputs());
    this.refuse(this.parameters.omissionProblems(deployed, this.stated, this.defaults));
    if (this.options.package) this.refuse(this.parameters.packageProblems(this.options.package, this.values));
  }

  configureFunctions() {
    const { provider, functions } = this.service;
    const [subnetIds, securityGroupIds] = [this.values.subnetIds, this.values.securityGroupIds].map(
      this.parameters.listIn,
    );
    if (subnetIds.length > 0) provider.vpc = { subnetIds, securityGroupIds };
    for (const [name, definition] of Object.entries(functions)) {
      definition.role = `${this.provider.naming.getNormalizedFunctionName(name)}Role`;
    }
  }

  /** The Step Functions plugin refuses a pseudo parameter in a task's resource, and derives no rights from an `Fn::Sub`. */
  namePartition() {
    const region = this.provider.getRegion();
    const partition = region.startsWith('cn-') ? 'aws-cn' : region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
    for (const { definition } of Object.values(this.service.stepFunctions.stateMachines)) {
      for (const state of Object.values(definition.States).filter(({ Resource }) => typeof Resource === 'string')) {
        state.Resource = state.Resource.replace(/\$\{AWS::Partition\}/, partition);
      }
    }
  }

  async bundle() {
    const { functions } = this.service;
    const { bundleFunctions } = await load('bundle-functions');
    const handlers = Object.fromEntries(Object.entries(functions).map(([name, { handler }]) => [name, handler]));
    const archives = await bundleFunctions(handlers, this.values.config).catch(({ message }) => this.refuse([message]));
    for (const [name, artifact] of Object.entries(archives)) {
      Object.assign(functions[name], { handler: 'index.handler', package: { artifact } });
    }
  }

  addRoles() {
    const { custom, functions } = this.service;
    for (const [name, { role }] of Object.entries(functions)) {
      const logGroup = this.provider.naming.getLogGroupLogicalId(name);
      const statements = custom.statements[name];
      this.resources[role] = roleFor({
        statements,
        path: custom.rolePath,
        logGroup,
        isInVpc: this.service.provider.vpc !== undefined,
      });
    }
  }

  /** Every role, also those that the framework and its plugins made. */
  governRoles() {
    if (this.values.apiLogRole === 'existing')
      for (const id of ['ApiLogRole', 'ApiLogAccount']) delete this.resources[id];
    const { listIn, pairIn } = this.parameters;
    const tags = listIn(this.values.roleTags).map(pairIn);
    for (const { Type, Properties } of Object.values(this.resources)) {
      if (Type !== 'AWS::IAM::Role') continue;
      if (this.values.permissionsBoundary !== 'none') Properties.PermissionsBoundary = this.values.permissionsBoundary;
      if (tags.length > 0) Properties.Tags = tags.map(([Key, Value]) => ({ Key, Value }));
    }
  }

  /** The framework lets the deployment make its stage, and a stage made that way cannot be throttled later. */
  addStage() {
    const [id, deployment] = Object.entries(this.resources).find(
      ([, { Type }]) => Type === 'AWS::ApiGateway::Deployment',
    );
    const { StageName, ...properties } = deployment.Properties;
    const { apiRateLimit, apiBurstLimit, apiLogRole } = this.values;
    const throttling = { ThrottlingRateLimit: Number(apiRateLimit), ThrottlingBurstLimit: Number(apiBurstLimit) };
    deployment.Properties = properties;
    this.resources.ApiStage = {
      Type: 'AWS::ApiGateway::Stage',
      DependsOn: apiLogRole === 'create' ? ['ApiLogAccount'] : undefined,
      Properties: {
        RestApiId: properties.RestApiId,
        DeploymentId: { Ref: id },
        StageName,
        TracingEnabled: true,
        AccessLogSetting: { DestinationArn: { 'Fn::GetAtt': ['ApiAccessLog', 'Arn'] }, Format: ACCESS_LOG_FORMAT },
        MethodSettings: [{ ResourcePath: '/*', HttpMethod: '*', ...throttling }],
      },
    };
  }
}
