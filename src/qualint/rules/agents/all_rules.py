"""All agent rules."""

from qualint.rules.agents import policies
from qualint.rules.agents.content import (
    body,
    budget,
    hooks,
    names,
    portability,
    safety,
    tools,
    values,
)
from qualint.rules.agents.references import (
    calls,
    imports,
    links,
    manifests,
    paths,
    scripts,
    stale_commands,
    stale_paths,
)
from qualint.rules.agents.structure import placement, schema, syntax

_MODULES = (
    *(syntax, schema, placement),
    *(names, values, tools, hooks, portability, body, safety, budget),
    *(links, paths, imports, scripts, manifests, calls, stale_paths, stale_commands),
    policies,
)
RULES = tuple(rule for module in _MODULES for rule in module.RULES)
