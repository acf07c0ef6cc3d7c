"""The accelerators that number, sort and match many keys give what the definition does."""

import pickle
import random

from conftest import seeds

from regress.core import cells
from regress.core.order import order
from regress.reader.values import Levels

KEYS = [
    lambda r: str(r.randrange(10 ** r.randint(1, 8))),
    lambda r: str(r.randrange(10 ** r.randint(1, 30))),
    lambda r: f"f{r.randrange(300)}",
    lambda r: "The Long-Established Company " + "".join(r.choices("aB 1", k=r.randint(0, 12))) + "Ltd",
    lambda r: r.choice(["a", "b"]) * r.randint(60, 135),
    lambda r: r.choice(["a", "b", "c", "é", "NA", "", "A"]),
]


@seeds(30)
def test_order(seed, reading):
    rng = random.Random(seed)
    texts = ["", *(KEYS[seed % len(KEYS)](rng) for _ in range(200))]
    if seed % 5:
        texts = list(dict.fromkeys(texts))
    reading()
    expected = order(texts, ".")
    reading(fast=True)
    assert order(texts, ".") == expected


@seeds(18)
def test_a_key_is_one_group_however_it_is_written_and_whoever_meets_it(seed, regress, reading):
    rng = random.Random(seed)
    keys = [KEYS[seed % len(KEYS)](rng) for _ in range(120)]
    forms = ["{}"] * 40 + ['"{}"', " {}", "{} "]
    values = ["1", "2.5", "-3", "7"] * 20 + ["1e-200", "NA"]
    rows = [f"{rng.choice(forms).format(rng.choice(keys))},{x},{rng.choice(values)}\n" for x in range(600)]
    arguments = "".join(["k,x,y\n", *rows]), "-g", "k", "--stats", "n"
    reading()
    expected = regress(*arguments)
    reading(fast=True, chunk=300, cores=1 + seed % 4)
    assert regress(*arguments) == expected and expected.out


def test_levels_survive_pickling():
    for texts in (["a", "b c"], ["a", "with\0nul"]):
        levels = Levels(cells.Markers((), ()))
        levels.codes(texts)
        assert pickle.loads(pickle.dumps(levels.texts)) == ["", *texts]
