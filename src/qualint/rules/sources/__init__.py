"""Research metadata: that it parses, that it is FAIR, and that the sources are good enough."""
