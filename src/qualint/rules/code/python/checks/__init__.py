"""The rules on libcst trees. `triggers.CHECKS` lists each function and what it needs."""
