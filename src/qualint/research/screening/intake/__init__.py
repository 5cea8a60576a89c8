"""From exports to the distinct papers that are screened."""
