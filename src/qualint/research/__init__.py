"""Research records: reading them, rating their quality, and screening them."""
