"""The items whose procedures are too long to stand in their level's module."""
