"""The clone detector.

`python` and `javascript` turn the body of each outermost function into `Statement`s, which
`fingerprints` packs into the file's cached facts. `matching` groups equal runs of statements across
files, and `findings` reports them. Baselines store a digest of the words, so those must not change.
"""
