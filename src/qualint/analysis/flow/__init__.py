"""The flow pass: one forward walk of each function's IR, which gives the file's summary."""
