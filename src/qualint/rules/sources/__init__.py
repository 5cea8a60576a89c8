"""Rules for research files: metadata, FAIR, source quality and citations."""
