"""The length, complexity and ternary depth of functions, in each language."""
