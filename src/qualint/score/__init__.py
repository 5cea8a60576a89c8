"""The R-factor, its history, and drift."""
