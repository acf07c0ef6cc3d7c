"""Tables by level, laid out as the triangle of a design's columns."""

from itertools import combinations_with_replacement

import numpy as np

from regress.sums.levels import Tables
from regress.sums.triangle import Sums, scales_for
from regress.terms.design import Design


def expanded(design: Design, sums: Sums, tables: Tables) -> Sums:
    for table in tables.values():  # for scales that will do for every table
        unit, scales = scales_for({pair: each.scale for pair, each in table.sums.items()}, len(sums.scales))
        sums += Sums.empty(len(scales))._replace(unit=unit, scales=scales)
    size = design.response.places.stop
    totals = np.zeros(size * (size + 1) // 2, object)
    for ours, theirs in combinations_with_replacement(design.spans, 2):
        if not (ours.codings or theirs.codings):
            j, i = ours.places.start, theirs.places.start
            totals[i * (i + 1) // 2 + j] = sums.at(ours.base, theirs.base)
            continue
        table = tables[tuple(sorted({column for span in (ours, theirs) for column, _ in span.codings}))]
        j, i = ours.places_of(table.labels), theirs.places_of(table.labels)
        values = table.of((max(ours.base, theirs.base), min(ours.base, theirs.base)))
        entries = (np.minimum(i, j) >= 0).nonzero()[0]
        scale = sums.unit * sums.scales[ours.base] * sums.scales[theirs.base]
        totals[(i * (i + 1) // 2 + j)[entries]] = values.take(entries).column().over(scale)
    scales = tuple(sums.scales[span.base] for span in design.spans for _ in span.places)
    return Sums(sums.n, sums.unit, scales, totals.tolist())
