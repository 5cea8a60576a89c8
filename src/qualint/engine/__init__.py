"""Loads config, picks rules, runs them, and decides what is reported."""
