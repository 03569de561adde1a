"""Which part may import which, as docs/architecture.md says."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from typing import NamedTuple

import pytest
from graph_harness import ROOT


class Rule(NamedTuple):
    """Both are patterns for the start of a module's name, in which `~` is our package."""

    importers: str
    forbidden: str
    on_demand: bool = False  # whether an import inside a function, or for types, is allowed


ROS = r"rclpy|rcl_interfaces|prsrl_interfaces|builtin_interfaces|\w+_msgs|\w+_srvs"
OPTIONAL = "dask|distributed|gymnasium|matplotlib|mcap|mujoco|numba|onnx|rosbags|zstandard"
RULES = {
    "only nodes/ imports ROS": Rule(r"~(?!\.nodes\b)", ROS),
    "only the commands import nodes/": Rule(r"~(?!\.(nodes|cli)\b)", "~.nodes"),
    "only one module needs ROS 2's launch": Rule(r"~(?!\.graph\.ros_launch)", "launch|launch_ros"),
    "learning/ knows no plant, robot or run": Rule(
        "~.learning", r"~\.(?!(learning|settings|errors)\b)\w+"
    ),
    "plants/ and robot/ know no run": Rule("~.(plants|robot)", "~.(runs|graph|training|cli)"),
    "the supervisor knows no method": Rule(
        "~.learning.supervisor", "~.learning.(guided|paper|rating|survey|methods)"
    ),
    "survey/ is reached through the table of methods": Rule(
        r"~(?!\.learning\.(survey|methods)\b)", "~.learning.survey"
    ),
    "nothing imports tabular/": Rule(r"~(?!\.tabular\b)", "~.tabular"),
    "nothing is unpickled": Rule("~", "pickle|shelve|marshal|cloudpickle|dill"),
    "what only pip has is imported where it is used": Rule(
        r"~(?!\.plants\.gym_envs)", f"{OPTIONAL}|~.plants.gym_envs", on_demand=True
    ),
    "learning/ imports its solvers where it uses them": Rule(
        "~.learning", "scipy|sklearn", on_demand=True
    ),
}


def imports(node, package, on_demand=False):
    """Each name that `node` imports, and whether it does so only on demand."""
    match node:
        case ast.Import(names):
            yield from ((alias.name, on_demand) for alias in names)
        case ast.ImportFrom(module, names, level):
            home = resolve_name("." * level + (module or ""), package)
            yield from ((f"{home}.{alias.name}", on_demand) for alias in names)
        case ast.Call(called, [ast.Constant(str(name)), *_]):
            if ast.unparse(called).endswith(("import_module", "require")):
                yield name, on_demand
        case ast.FunctionDef() | ast.If(ast.Name("TYPE_CHECKING")):
            on_demand = True
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package, on_demand)


def breaches(path, source):
    """The rules that the file at `path` in our package breaks, each with an import that does."""

    def matches(pattern, name):
        return re.match(rf"({pattern.replace('~', 'prsrl_ros')})\b", name)

    module = "prsrl_ros." + path.removesuffix(".py").replace("/", ".")
    return {
        title: name
        for name, on_demand in imports(ast.parse(source), module.rpartition(".")[0])
        for title, rule in RULES.items()
        if matches(rule.importers, module) and matches(rule.forbidden, name)
        if not (on_demand and rule.on_demand)
    }


def test_the_package_keeps_the_rules():
    package = ROOT / "prsrl_ros"
    files = {str(p.relative_to(package)): p.read_text("utf-8") for p in package.rglob("*.py")}
    assert "learning/methods.py" in files
    assert not {path: found for path, text in files.items() if (found := breaches(path, text))}


BREACHES = [
    ("robot/sampler.py", "def late():\n from rclpy.node import Node"),
    ("api.py", "from prsrl_ros import nodes"),
    ("graph/launcher.py", "import launch_ros.actions"),
    ("learning/guided/rule.py", "from ...plants import Helicopter"),
    ("robot/config.py", "import prsrl_ros.runs.folder"),
    ("learning/supervisor/guard.py", "from ..guided import rule"),
    ("runs/schema.py", "importlib.import_module('prsrl_ros.learning.survey.cells')"),
    ("cli/__init__.py", "from prsrl_ros.tabular.world import World"),
    ("runs/checkpoint.py", "import json, pickle"),
    ("runs/export.py", "onnx = require('onnx', 'an export')"),
    ("learning/ridge.py", "from sklearn import linear_model"),
]


@pytest.mark.parametrize(("title", "breach"), list(zip(RULES, BREACHES, strict=True)), ids=RULES)
def test_a_breach_of_each_rule_is_found(title, breach):
    assert list(breaches(*breach)) == [title]


def test_a_saved_policy_acts_with_numpy_and_reads_its_settings_with_yaml():
    script = """
import sys
before = set(sys.modules)
import prsrl_ros
for run in sys.argv[1:]:
    prsrl_ros.load(run).act([1, 0], advice=[-0.15])
new = [sys.modules[name] for name in sys.modules.keys() - before - sys.stdlib_module_names]
print(*{m.__name__.split(".")[0] for m in new if "-packages" in str(getattr(m, "__file__", ""))})
"""
    runs = [path.parent for path in ROOT.glob("test/runs/format1/*/checkpoint.npz")]
    used = subprocess.check_output([sys.executable, "-c", script, *runs], text=True, timeout=120)
    assert runs and set(used.split()) - {"prsrl_ros", "threadpoolctl"} == {"numpy", "yaml"}
