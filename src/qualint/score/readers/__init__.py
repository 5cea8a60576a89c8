"""Readers of the files that serve as evidence. Each is imported only when its file is named."""
