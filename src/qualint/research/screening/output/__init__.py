"""The files that a screening writes for people and for later stages."""
