"""The clone detector that all languages share.

For each file, a language turns the body of every outermost function into `Statement`s and calls
`fingerprint(bodies, limits)`. The result is that file's fact. Across files, it calls
`find_duplicates(facts, limits, scope)` with the facts of the files whose copies count.
"""

from qualint.rules.code.clones.findings import find_duplicates
from qualint.rules.code.clones.fingerprints import Body, Fingerprints, Statement, fingerprint

__all__ = ["Body", "Fingerprints", "Statement", "find_duplicates", "fingerprint"]
