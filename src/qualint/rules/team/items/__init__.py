"""The items of the checklist, each with its rule and examples."""
