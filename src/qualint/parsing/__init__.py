"""Text to trees with positions."""
