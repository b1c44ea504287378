"""Taint analysis by abstract interpretation.

Every function is interpreted once over abstract values, which gives its summary. A call that carries no
input uses the callee's summary. A call that does is interpreted again with those very arguments, so
that constants, fields and guards count in the context where they occur.

The engine knows Python. Libraries, frameworks and rules reach it as `Hooks`.
"""
