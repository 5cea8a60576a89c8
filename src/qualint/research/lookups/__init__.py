"""What scholarly services know about a work. Nothing here runs without `--online`."""
