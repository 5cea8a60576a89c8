"""Front ends: each lowers one language's syntax tree to the IR."""
