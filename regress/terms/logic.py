"""Which rows pass a test. A row that one part of a test has decided is not tried on the next, so y>0 guards log(y)."""

from collections.abc import Sequence

from regress.core.batch import AnyVector, Batch, Indexes
from regress.core.column import Column
from regress.terms.expression import COMPARISONS, Evaluator, Node, spellings

Truths = Indexes  # a bool for each row


def as_numbers(node: Node, evaluator: Evaluator[AnyVector]) -> AnyVector:
    """Return 1 for each row that passes the test, and 0 for each that fails."""
    passes = _truths(node, evaluator)
    if not evaluator.batch.in_numpy:
        return Column(list(map(int, passes)))

    from regress.core.limbs import Limbs

    return Limbs.of(passes.astype("int64"), 1)


def _truths(node: Node, evaluator: Evaluator[AnyVector]) -> Truths:
    batch = evaluator.batch
    if node.op in COMPARISONS:
        left, right = map(evaluator.value, node.args)
        signs = (left + -right).signs()
        holds = COMPARISONS[node.op]
        return holds(signs, 0) if batch.in_numpy else [holds(sign, 0) for sign in signs]
    if node.op == "is":
        return _has_text(batch, node.labels[0], spellings(node.text))
    if node.op == "not":
        passes = _truths(node.args[0], evaluator)
        return ~passes if batch.in_numpy else [not row for row in passes]
    return _in_turn(node.args, evaluator, undecided=node.op == "and")


def _has_text(batch: Batch[AnyVector], column: int, texts: Sequence[str]) -> Truths:
    codes, levels = batch.labels[column]
    if not batch.in_numpy:
        return [levels[code] in texts for code in codes]
    passes = codes < 0
    for text in texts:
        if text in levels:
            passes |= codes == levels.index(text)
    return passes


def _in_turn(parts: Sequence[Node], evaluator: Evaluator[AnyVector], undecided: bool) -> Truths:
    """Try each part on the rows for which all before it were `undecided`: True for `and`, and False for `or`."""
    batch = evaluator.batch
    passes = _truths(parts[0], evaluator)
    for part in parts[1:]:
        if batch.in_numpy:
            rows = (passes == undecided).nonzero()[0]
        else:
            rows = [row for row, truth in enumerate(passes) if truth == undecided]
        if not len(rows):
            break
        answers = _truths(part, Evaluator(_read_by(part, batch).take(rows)))
        if batch.in_numpy:
            passes[rows] = answers
        else:
            for row, answer in zip(rows, answers):
                passes[row] = answer
    return passes


def _read_by(node: Node, batch: Batch[AnyVector]) -> Batch[AnyVector]:
    """Return the batch without the columns that this term does not read."""
    vectors = {source: batch.vectors[source] for source in node.inputs}
    return Batch(batch.lines, vectors, {column: batch.labels[column] for column in node.labels})
