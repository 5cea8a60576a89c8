"""One module a format. Reports know only the model."""
