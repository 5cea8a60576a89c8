"""Research records: reading them, judging their quality, and screening them."""
