"""De-duplication. A false merge loses a paper unseen, so a doubtful pair goes to a person."""
