"""The image's own option parser and declarations, through pmucheck-catalog."""

import functools
import json
from collections.abc import Sequence
from typing import Any

from . import paths
from .process import output_of


def plan(options: Sequence[str]) -> list[str]:
    """The IDs that a boot with these options reports, in order. A bad option is a UsageError."""
    return output_of([paths.built(paths.CATALOG), "plan", *options]).split()


@functools.cache
def declarations() -> dict[str, Any]:
    declared: dict[str, Any] = json.loads(output_of([paths.built(paths.CATALOG), "json"]))
    return declared
