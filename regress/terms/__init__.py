"""What is fitted.

`choose` turns the options, or a `formula`, into a `model`. Once the levels of its categories are known, a model has a
`design`. On the way, text is cut into `tokens`, `parse` makes an `expression` of those, which may call `functions` and
hold tests (`logic`), and `named` makes a `term` of that. Keys, effects and clusters are `labels`, which may be
`derived` from the cells. `where` chooses rows; `points` and `other_table` are rows to predict.
"""
