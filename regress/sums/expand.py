"""Tables by level, laid out as the triangle of a design's columns.

The result is what summing with an indicator column for each level would have given. For `y ~ x + factor(bed)`, the
product of x and the indicator of one bed is that bed's Σx, which is an entry in the table by bed.
"""

from itertools import combinations_with_replacement

import numpy as np

from regress.sums.levels import Tables
from regress.sums.triangle import Sums, pair_of, scales_for, triangle_size
from regress.terms.design import Design


def expanded(design: Design, sums: Sums, tables: Tables) -> Sums:
    """Return the triangle of the design's places, given that of its bases and the tables."""
    sums = _in_scales_for(tables, sums)
    totals = np.zeros(triangle_size(design.response.places.stop), object)
    for earlier, later in combinations_with_replacement(design.spans, 2):
        categories = {column for span in (earlier, later) for column, _ in span.codings}
        if not categories:
            totals[triangle_size(later.places.start) + earlier.places.start] = sums.at(earlier.base, later.base)
            continue
        table = tables[tuple(sorted(categories))]
        i = later.places_of(table.labels)
        j = earlier.places_of(table.labels)
        entries = (np.minimum(i, j) >= 0).nonzero()[0]  # A baseline has no place.
        values = table.of(pair_of(earlier.base, later.base)).take(entries)
        scale = sums.unit * sums.scales[earlier.base] * sums.scales[later.base]
        totals[(i * (i + 1) // 2 + j)[entries]] = values.column().over(scale)
    scales = tuple(sums.scales[span.base] for span in design.spans for _ in span.places)
    return Sums(sums.n, sums.unit, scales, totals.tolist())


def _in_scales_for(tables: Tables, sums: Sums) -> Sums:
    """Return the same sums, in scales in which those of every table are whole too."""
    terms = len(sums.scales)
    for table in tables.values():
        unit, scales = scales_for({pair: values.scale for pair, values in table.sums.items()}, terms)
        sums += Sums.empty(terms)._replace(unit=unit, scales=scales)
    return sums
