"""How good a source is: its score, GRADE rating and FAIR tests, and what follows from them."""
