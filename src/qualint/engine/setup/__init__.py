"""What `qualint init` writes. It only adds to existing files."""
