"""From a paper to a verdict: the prompt, the reply, and the rules that judge it."""
