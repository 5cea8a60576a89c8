"""The `code.imports` check: what each file imports and exports, and whether they match."""
