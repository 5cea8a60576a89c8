"""What a screening will do: its rubric, criteria and options, and their approval."""
