"""How a picture tells its series apart."""

from typing import Any

# Okabe and Ito's colours, which stay distinct under colour blindness, and then Tol's.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
COLOURS += ["#882255", "#999933", "#332288"]
MOST_CURVES = 100


def legend(figure: Any, entries: list[tuple[Any, str]], columns: int = 1) -> None:
    """By hand, or a label that starts with _ would be hidden."""
    if entries:
        figure.legend(
            *zip(*entries), loc="outside lower left", frameon=False, fontsize=9, markerscale=1.4, ncols=columns
        )
