"""Which reader a file needs."""

from qualint.research.record import Reading


def read(path: str, data: bytes, keep_broken: bool) -> Reading:
    return Reading(None, skipped="it is in no format that qualint reads")
