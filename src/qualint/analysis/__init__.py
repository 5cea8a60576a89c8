"""Data-flow analysis of Python and JS/TS."""
