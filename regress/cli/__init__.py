"""The command line: `command` reads the `options`, `run` wires the stages, and `console` does the printing."""
