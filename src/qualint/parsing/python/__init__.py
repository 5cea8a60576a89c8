"""Python source: one quick `ast` parse for each file, and libcst trees for chosen parts of it.

`lowering` and `tree` import libcst, which is slow to load. The other modules do not.
"""
