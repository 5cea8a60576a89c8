"""Python source: one `ast` parse for each file.

Only `lowering` imports libcst, which is slow to load.
"""
