"""The command line. `command` parses the options, and `run` takes them through the pipeline to the `console`."""
