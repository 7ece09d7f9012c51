"""Reads user data with cloud-init's own code, and prints the scripts in the order in which it would run them.

Nothing is run. The input is a JSON list of base64 documents.
"""
import base64
import json
import os
import sys
import tempfile

from cloudinit import handlers, helpers, user_data, util
from cloudinit.config import cc_runcmd
from cloudinit.handlers.cloud_config import CloudConfigPartHandler
from cloudinit.handlers.shell_script import ShellScriptPartHandler


class Instance:
    """Stands in for the data source and the cloud."""

    def __init__(self, directory):
        self.paths = helpers.Paths({"cloud_dir": directory}, self)
        self.get_ipath = self.paths.get_ipath_cur

    def get_instance_id(self):
        return "i-0"


def read(document, directory):
    instance = Instance(directory)
    os.makedirs(instance.get_ipath("scripts"))
    message = user_data.UserDataProcessor(instance.paths).process(base64.b64decode(document))
    scripts, configs = ShellScriptPartHandler(instance.paths), CloudConfigPartHandler(instance.paths)
    registry = helpers.ContentHandlers()
    for handler in (scripts, configs):
        registry.register(handler)
    handlers.call_begin(configs, None, "always")
    walk = {"handlers": registry, "frequency": "always", "data": None, "excluded": []}
    handlers.walk(message, handlers.walker_callback, walk)
    config = configs.cloud_buf or {}
    cc_runcmd.handle("runcmd", config, instance, util.LOG, [])
    names = sorted(os.listdir(scripts.script_dir))
    return {"scripts": [util.load_file(os.path.join(scripts.script_dir, name)) for name in names], "config": config}


results = []
for document in json.load(sys.stdin):
    with tempfile.TemporaryDirectory() as directory:
        results.append(read(document, directory))
json.dump(results, sys.stdout)
