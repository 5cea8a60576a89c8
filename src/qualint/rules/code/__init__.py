"""The Big 5 code checks: `python/`, `script/`, and what both share."""
