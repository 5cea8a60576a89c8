"""Finds the ways in which a change loosens the gate."""
