"""The command. `command` parses its `arguments`, and `run` takes them through the pipeline to the `console`."""
