"""Manuscripts: which keys they cite, and which bibliographies they load."""
