"""Python source: one `ast` parse for each file.

`lowering` and `tree` import libcst, which is slow to load. The other modules do not.
"""
