"""moto as the hub account, on a free loopback port. Each change here fills a gap of moto's; none touches the stack.

Usage: moto_hub.py URL_THAT_RUNS_FUNCTIONS FOLDER
"""
import copy
import io
import json
import logging
import os
import sys
import threading
import time
import types
import urllib.request
import warnings
import zipfile
from datetime import datetime, timezone

import boto3
from botocore.config import Config
from moto.awslambda.models import LambdaFunction, LambdaVersion, lambda_backends
from moto.cloudformation import parsing
from moto.cloudformation.models import ChangeSet, CloudFormationBackend
from moto.core.config import default_user_config
from moto.events.models import EventBus, Rule, events_backends
from moto.server import ThreadedMotoServer
from moto.stepfunctions import models as state_machines
from moto.stepfunctions.parser import models as interpreter
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils

RUNNER, FOLDER = sys.argv[1:]
sys.stderr = open(os.path.join(FOLDER, "hub.log"), "a", buffering=1)
ACCOUNT, REGION = os.environ["MOTO_ACCOUNT_ID"], os.environ["AWS_REGION"]
functions = lambda_backends[ACCOUNT][REGION]
unpacking = threading.Lock()


def replaces(owner, name):
    """Puts a function in the place of a method, and hands it the original first."""
    original = getattr(owner, name)
    return lambda new: setattr(owner, name, lambda *args, **named: new(original, *args, **named))


# Lambda: the uploaded code runs under AWS's runtime client, and not in Docker.
@replaces(LambdaFunction, "_invoke_lambda")
def run_function(_, self, event=None):
    root = os.path.join(FOLDER, self.code_digest)
    with unpacking:
        if not os.path.exists(root):
            zipfile.ZipFile(io.BytesIO(self.code_bytes)).extractall(root)
    call = {
        "name": self.function_name,
        "version": str(self.version),
        "arn": self.function_arn,
        "root": root,
        "handler": self.handler,
        "timeout": self.timeout,
        "environment": self.environment_vars,
        "event": event,
    }
    with urllib.request.urlopen(RUNNER, json.dumps(call).encode()) as response:
        answer = json.load(response)
    return answer["payload"], answer["failed"], ""


# CloudFormation: what `Ref` gives.
EventBus.physical_resource_id = property(lambda self: self.name)
state_machines.StateMachine.physical_resource_id = property(lambda self: self.arn)


@replaces(LambdaVersion, "create_from_cloudformation_json")
def publish_version(create, name, resource, *args, **named):
    version = create(name, resource, *args, **named)
    function = functions.get_function(resource["Properties"]["FunctionName"])
    version.physical_resource_id = f"{function.function_arn}:{version.version}"
    return version


class Substitution(str):
    """moto fills in `Fn::Sub` with string.Template, which takes no name that begins with a digit, and halves `$$`."""

    def safe_substitute(self, **values):
        [(name, value)] = values.items()
        return self.replace("${" + name + "}", value)


parsing.string = types.SimpleNamespace(Template=Substitution)
# It would need cfn-lint, which .ci/run runs by itself.
CloudFormationBackend.validate_template = lambda self, template: []


@replaces(ChangeSet, "apply")
def apply_change_set(apply, self):
    resources, wanted = self.stack.resource_map, self.template_dict["Resources"]
    for name, old in list(resources._resource_json_map.items()):
        # moto would delete what is retained, and publish a version before it has updated the function.
        if name not in wanted and old.get("DeletionPolicy") == "Retain":
            del resources._resource_json_map[name]
        elif name in wanted and old["Type"] == "AWS::Lambda::Function":
            parsing.parse_and_update_resource(name, wanted[name], resources, ACCOUNT, REGION)
    apply(self)
    self.stack.output_map = parsing.OutputMap(resources, self.template_dict, self.stack.stack_id)


@replaces(parsing.ResourceMap, "delete")
def delete_stack(delete, self):
    for resource in self._resource_json_map.values():
        if resource.get("DeletionPolicy") == "RetainExceptOnCreate":
            resource["DeletionPolicy"] = "Retain"
    delete(self)


# Step Functions: CloudFormation's state machines must be those that execute, and a deep copy fails on their locks.
default_user_config["stepfunctions"] = {"execute_state_machine": True}
state_machines.stepfunctions_backends = interpreter.stepfunctions_parser_backends
interpreter.copy = types.SimpleNamespace(deepcopy=copy.copy)


# EventBridge: moto matches patterns, but delivers nothing to Lambda, and hears nothing from Step Functions.
def deliver(function, event):
    for _ in range(3):
        if not function._invoke_lambda(event)[1]:
            return
        time.sleep(1)


@replaces(Rule, "send_to_targets")
def send_to_targets(_, self, event, *args, **named):
    if self.scheduled_expression or not self.event_pattern.matches_event(event):
        return
    event = {**event, "time": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")}
    for target in self.targets:
        threading.Thread(target=deliver, args=(functions.get_function(target["Arn"]), event)).start()


def announce_ended_executions():
    announced = set()
    while True:
        time.sleep(0.2)
        for machine in list(interpreter.stepfunctions_parser_backends[ACCOUNT][REGION].state_machines):
            for execution in list(machine.executions):
                status = execution.exec_status and execution.exec_status.value
                if status in (None, "RUNNING") or execution.execution_arn in announced:
                    continue
                announced.add(execution.execution_arn)
                detail = {
                    "executionArn": execution.execution_arn,
                    "stateMachineArn": machine.arn,
                    "name": execution.name,
                    "status": status,
                    "input": execution.execution_input,
                    "error": execution.error,
                    "cause": execution.cause,
                }
                entry = {"Source": "aws.states", "DetailType": "Step Functions Execution Status Change"}
                events_backends[ACCOUNT][REGION].put_events([{**entry, "Detail": json.dumps(detail)}])


warnings.simplefilter("ignore")
logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
# The interpreter would make a client for each task, which takes longer than the task.
patience = Config(read_timeout=900, retries={"total_max_attempts": 1}, max_pool_connections=50)
lambda_client = boto3.client("lambda", REGION, endpoint_url=url, config=patience)
lambda_eval_utils.boto_client_for = lambda **_: lambda_client
print(url, flush=True)
announce_ended_executions()
