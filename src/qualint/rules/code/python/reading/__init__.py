"""What the rules ask of a libcst tree: names, guards, built text and request data."""
