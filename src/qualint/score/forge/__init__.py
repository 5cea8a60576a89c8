"""What a GitHub Actions or GitLab CI job can tell about the change that it checks."""
