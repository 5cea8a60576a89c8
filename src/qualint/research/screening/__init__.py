"""Screening for a systematic review. Every doubtful paper goes to a person, so none is lost."""
