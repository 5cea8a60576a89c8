"""Hooks for coding agents: one check, with an adapter for the input and output of each agent."""
