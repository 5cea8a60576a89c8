"""The files that a screening leaves for people and for later stages."""
