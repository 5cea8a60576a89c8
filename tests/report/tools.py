import os
import shutil

import pytest


def program(name: str) -> str:
    """The path of a program that a test needs. In CI a missing one fails the test."""
    if path := shutil.which(name):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not on the PATH")
    pytest.skip(f"{name} is not on the PATH")
