"""What is fitted.

`parse` turns text into an `expression`, and `choose` turns the options, or a `formula`, into a `model`. Once the levels
of its categories are known, a model has a `design`. `where` tests rows, and `points` are rows given as options.
"""
