"""`check --fix`: each module turns some findings into edits, and `applying` makes them."""
