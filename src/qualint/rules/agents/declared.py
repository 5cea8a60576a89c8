"""Every rule of the family."""

from qualint.rules.agents import policies
from qualint.rules.agents.content import body, hooks, names, portability, tools, values
from qualint.rules.agents.references import components, imports, links, paths, scripts
from qualint.rules.agents.references import names as called_names
from qualint.rules.agents.structure import placement, schema, syntax

_MODULES = (
    *(syntax, schema, placement),
    *(names, values, tools, hooks, portability, body),
    *(links, paths, imports, scripts, components, called_names),
    policies,
)
RULES = tuple(rule for module in _MODULES for rule in module.RULES)
