import subprocess
import sys

DESCRIBE = """
import dataclasses, sys
usual = dataclasses.dataclass
{load}
assert dataclasses.dataclass is usual
for name, module in sorted(sys.modules.items()):
    for value in vars(module).values() if name.startswith("libcst") else ():
        if isinstance(value, type) and dataclasses.is_dataclass(value):
            members = vars(value).items()
            owners = sorted((key, getattr(each, "__qualname__", "")) for key, each in members)
            print(value, value.__dataclass_params__.frozen, owners)
"""


def described(load):
    command = [sys.executable, "-c", DESCRIBE.format(load=load)]
    return subprocess.run(command, capture_output=True, check=True).stdout.splitlines()


def test_preloading_gives_the_same_classes_as_a_plain_import():
    plain = described("import libcst")
    assert len(plain) > 150
    assert described("from qualint.parsing.python.preload import *; preload_libcst()") == plain
