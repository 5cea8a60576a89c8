"""The families of checks. `api` says what a family gives the engine and gets from it."""
