"""The command line. `command` parses the `options`, and `run` wires the stages, with `fitting` and `rows`.

They share a `context`, and print through `console`.
"""
