"""Every rule of the family."""

from qualint.rules.agents import policies
from qualint.rules.agents.content import body, hooks, names, portability, tools, values
from qualint.rules.agents.references import calls, imports, links, manifests, paths, scripts
from qualint.rules.agents.structure import placement, schema, syntax

_MODULES = (
    *(syntax, schema, placement),
    *(names, values, tools, hooks, portability, body),
    *(links, paths, imports, scripts, manifests, calls),
    policies,
)
RULES = tuple(rule for module in _MODULES for rule in module.RULES)
