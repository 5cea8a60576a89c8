"""Scoring a paper: the prompt, the model's reply, and the decision rules."""
