"""From the text of one agent file to its fields, and to what it says of other files."""
