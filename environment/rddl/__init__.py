"""Worlds from RDDL files. docs/rddl.md gives the language and its meaning.

`syntax` parses, and `domains` and `instances` check what was parsed. `grounding` turns an instance into a `circuit`,
which alone says what RDDL means, and `compiling` turns that into Python: for `simulator` one state at a time,
and for `batch` thousands at once.
"""
