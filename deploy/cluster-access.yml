AWSTemplateFormatVersion: "2010-09-09"
Description: Lets nodeyard's member role into one cluster, and can add a relay for an endpoint that the hub cannot reach

Parameters:
  ClusterName:
    Type: String
  RoleName:
    Type: String
    Default: nodeyard-member
    Description: The pipeline's memberRole parameter.
  CreateAccessEntry:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: false for a kubeadm cluster, or one whose authentication mode is CONFIG_MAP.
  RelayEndpoint:
    Type: String
    Default: ""
    AllowedPattern: "(https://[^/]+/?)?"
    Description: The cluster's endpoint, to add a relay that forwards to it and to nothing else.
  RelaySubnetIds:
    Type: String
    Default: ""
    Description: Subnets with a route to the endpoint, with commas between them. They need no other route.
  RelaySecurityGroupIds:
    Type: String
    Default: ""
    Description: Security groups that the endpoint admits, such as the cluster's own, with commas between them.

Rules:
  RelayHasNetwork:
    RuleCondition:
      Fn::Not: [{ "Fn::Equals": [{ Ref: RelayEndpoint }, ""] }]
    Assertions:
      - AssertDescription: A relay needs RelaySubnetIds and RelaySecurityGroupIds.
        Assert:
          Fn::And:
            - Fn::Not: [{ "Fn::Equals": [{ Ref: RelaySubnetIds }, ""] }]
            - Fn::Not: [{ "Fn::Equals": [{ Ref: RelaySecurityGroupIds }, ""] }]

Conditions:
  CreatesAccessEntry:
    Fn::Equals: [{ Ref: CreateAccessEntry }, "true"]
  HasRelay:
    Fn::Not: [{ "Fn::Equals": [{ Ref: RelayEndpoint }, ""] }]

Resources:
  # deploy/cluster-rbac.yml lets the group read, and lets only the user of the writing session change anything.
  AccessEntry:
    Type: AWS::EKS::AccessEntry
    Condition: CreatesAccessEntry
    Properties:
      ClusterName: { Ref: ClusterName }
      PrincipalArn: { "Fn::Sub": "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/${RoleName}" }
      Type: STANDARD
      Username: "nodeyard:{{SessionName}}"
      KubernetesGroups: [nodeyard-readers]

  # Lambda uses this role to join the VPC. The relay's own code may do nothing with it, not even write a log.
  RelayRole:
    Type: AWS::IAM::Role
    Condition: HasRelay
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: "sts:AssumeRole", Principal: { Service: lambda.amazonaws.com } }]
      Policies:
        - PolicyName: join-vpc
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Resource: "*"
                Action:
                  - ec2:AssignPrivateIpAddresses
                  - ec2:CreateNetworkInterface
                  - ec2:DeleteNetworkInterface
                  - ec2:DescribeNetworkInterfaces
                  - ec2:DescribeSubnets
                  - ec2:UnassignPrivateIpAddresses
              - Effect: Deny
                Resource: "*"
                Action: "*"
                Condition:
                  "Null": { "lambda:SourceFunctionArn": "false" }

  # The pipeline looks here for a cluster's relay.
  RelayParameter:
    Type: AWS::SSM::Parameter
    Condition: HasRelay
    Properties:
      Name: { "Fn::Sub": "/nodeyard/relays/${ClusterName}" }
      Type: String
      Value: { Ref: Relay }

  Relay:
    Type: AWS::Lambda::Function
    Condition: HasRelay
    # The linter tries the parameters' empty defaults, with which there is no relay.
    Metadata: { cfn-lint: { config: { ignore_checks: [W1033] } } }
    Properties:
      # The member role may invoke functions of this prefix. The stack's id makes the name unique.
      FunctionName:
        Fn::Join: ["", [nodeyard-relay-, { "Fn::Select": [2, { "Fn::Split": [/, { Ref: "AWS::StackId" }] }] }]]
      Description: { "Fn::Sub": "Forwards nodeyard's requests to the cluster ${ClusterName}" }
      Role: { "Fn::GetAtt": [RelayRole, Arn] }
      Runtime: nodejs24.x
      Architectures: [arm64]
      Handler: index.handler
      MemorySize: 512
      Timeout: 14
      Environment:
        Variables:
          CLUSTER_ENDPOINT: { Ref: RelayEndpoint }
      VpcConfig:
        SubnetIds: { "Fn::Split": [",", { Ref: RelaySubnetIds }] }
        SecurityGroupIds: { "Fn::Split": [",", { Ref: RelaySecurityGroupIds }] }
      # Written by `npm run schemas`, from functions/relay.ts.
      Code:
        ZipFile: |
          // functions/relay.ts
          const { Agent } = require("node:https");
          const { gzipSync } = require("node:zlib");

          // shared/kube/send-to-cluster.ts
          const { request } = require("node:https");
          const { text } = require("node:stream/consumers");
          var SILENCE_MILLISECONDS = 1e4;
          function sendToCluster(agent2, call) {
            return new Promise((resolve, reject) => {
              const endpoint = new URL(call.endpoint);
              const options = {
                agent: agent2,
                method: call.method,
                path: endpoint.pathname.replace(/\/$/, "") + call.path,
                headers: call.headers,
                ca: Buffer.from(call.certificateAuthority, "base64").toString(),
                timeout: SILENCE_MILLISECONDS
              };
              const outgoing = request(endpoint, options, (response) => {
                text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject);
              });
              outgoing.on("timeout", () => outgoing.destroy(new Error(`silent for ${SILENCE_MILLISECONDS / 1e3} seconds`)));
              outgoing.on("error", (error) => {
                const wasStale = outgoing.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
                if (wasStale) resolve(sendToCluster(agent2, call));
                else reject(error);
              });
              outgoing.end(call.body);
            });
          }

          // functions/relay.ts
          var MAX_BODY_CHARACTERS = 6e6;
          var FORWARDED_HEADERS = ["accept", "authorization", "content-type", "user-agent"];
          var agent = new Agent({ keepAlive: true });
          var plain = (endpoint) => `${endpoint}`.toLowerCase().replace(/\/$/, "");
          async function handler(call) {
            const endpoint = process.env.CLUSTER_ENDPOINT ?? "";
            try {
              if (plain(call.endpoint) !== plain(endpoint) || !call.path.startsWith("/")) {
                return { error: "Refused", message: `it forwards only to ${endpoint}` };
              }
              const forwarded = Object.entries(call.headers).filter(([name]) => FORWARDED_HEADERS.includes(name));
              const { status, body } = await sendToCluster(agent, { ...call, endpoint, headers: Object.fromEntries(forwarded) });
              const gzippedBody = gzipSync(body, { level: 1 }).toString("base64");
              if (gzippedBody.length <= MAX_BODY_CHARACTERS) return { status, gzippedBody };
              return { error: "TooLarge", message: "the cluster's answer is over Lambda's limit" };
            } catch (error) {
              const { message, code = "" } = error;
              return { error: "Unreachable", message: message || code };
            }
          }
          exports.handler = handler;
