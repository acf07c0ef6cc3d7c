"""Worker processes, each of which reads blocks of a table on a core of its own."""
