"""The program behind action.yml: `python -m qualint.cli.action`."""
