"""Terms, weights and groups."""

import math
import random
from fractions import Fraction

import oracle
import pytest
from conftest import seeds

ROWS = [(1.5, 2, 3.1), (2, 7, 4.75), (3.25, 1, 7.5), (4, 8, 8.2), (6, 2.5, 13.9)]
DATA = "a,b c,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in ROWS)


def exact(value):
    return Fraction(str(value))


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("-a^2", lambda a, b: -(exact(a) ** 2)),
        ("2^a", lambda a, b: 2**a),
        ("a**-1", lambda a, b: 1 / a),
        ("a^2^2", lambda a, b: exact(a) ** 4),
        ("a^0.5", lambda a, b: a**0.5),
        ("a/c2", lambda a, b: a / b),
        ("abs(A - 0.1*{b c} - 2)", lambda a, b: abs(exact(a) - exact(b) / 10 - 2)),
        ("10^40*a", lambda a, b: 10**40 * exact(a)),
        ("sin(pi*a)", lambda a, b: math.sin(Fraction(math.pi) * exact(a))),
        *((f"{name}(a)", lambda a, b, name=name: getattr(math, name)(a)) for name in ["log2", "log10", "exp", "tan"]),
    ],
)
def test_terms(term, value, regress):
    coefficients, _ = oracle.fit([[Fraction(value(a, b)), 1] for a, b, _ in ROWS], [exact(row[2]) for row in ROWS])
    assert regress(DATA, "-x", term, "--digits", 40).out == ",".join(oracle.show(c, 40) for c in coefficients) + "\n"


def test_names(regress):
    out = regress(DATA, "-x", "log(a),a*c2", "-p", 2, "--no-intercept", "--names", "--stats", "n").out
    assert out.splitlines()[0] == "log(a)^2,log(a),(a*c2)^2,a*c2,n"


def test_a_name_comes_before_an_expression_and_a_number_that_is_a_name_too_is_refused(regress):
    data = "a-b,2019,1,y\n1,0,0,1\n0,1,0,2\n0,0,1,3\n"
    assert regress(data, "-H", "-x", "2019,a-b", "-x", "{1}", "--no-intercept").out == "2,1,3\n"
    assert regress(data, "-H", "-x", "c1", "--no-intercept").out == "1\n"
    regress(data, "-H", "-x", "1").refuses("c1", "{1}", status=2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-x", "a-c2"], ["'a,c2'", "(a-c2)"]),
        (["-x", "lg(a)"], ["log"]),
        (["-x", "log(b c)"], ["{b c}"]),
        (["-x", "9"], ["1 to 3"]),
        (["-x", "a,"], ["{b c} and y"]),
        (["-w", "1-2"], ["one term"]),
        (["-x", "a^16", "-p", 2], ["30"]),
        (["-x", "a*9^9^9"], ["30"]),
        (["-x", "(" * 3000 + "a" + ")" * 3000], ["100"]),
        (["-x", "-" * 200 + "a"], ["100"]),
        (["-x", "a*log(0)"], ["log(0)"]),
        (["-w", "1/a"], ["-x and -y"]),
        (["-g", "log(a)"], ["columns"]),
        (["--stats", "chi2"], ["--sigma"]),
    ],
)
def test_slips(options, words, regress):
    regress(DATA, *options).refuses(*words, status=2)


def test_a_failing_term_comes_before_a_later_bad_cell(regress):
    regress("x y\n1 1\n0 2\nten 3\n", "-x", "1/x").refuses("line 3", "1/x")
    regress("x y\n1 1\n1000 2\n", "-x", "exp(x)").refuses("line 3", "exp(x)")
    regress("x s y\n1 1 1\n2 0 2\n", "--sigma", "s").refuses("line 3", "error bar")


def test_times_are_exact(regress):
    data = "t,y\n2024-01-01T00:00:00.000000001Z,1\n2024-01-01 01:00:00.000000003+01:00,2\n"
    assert regress(data, "-x", "seconds(t)").out == "500000000,-8.520336e+17\n"
    assert regress("t,y\n1970-01-01T08:00,1\n1970-01-02,3\n", "-x", "days(t)").out == "3,0\n"


def test_rounding_hides_no_dependence_and_invents_none(regress):
    data = "t y\n" + "".join(f"{1700000000.123456 + 60 * i:.6f} {i * i % 7}\n" for i in range(9))
    assert regress(data, "-p", 3).out == regress(data, "-x", "t^3,t^2,t").out != ""
    regress(data, "-x", "t,t/7").refuses("t/7 is a combination of t", "rounding")
    regress(data, "-x", "(sin(t)^2+cos(t)^2)").refuses("constant", "rounding")
    assert regress("1e150 1e150 1\n1 2 2\n3 1 3\n0.5 7 5\n").status == 0


def test_groups(regress):
    data = 'g h x y\n"a b" 2 0 1\n"a b" 2 1 3\nTotal -1 0 0\nTotal -1 1 1\né 1 0 0\ne\u0301 1 2 1\nNA 1 5 5\nz 1 NA 1\n'
    status, out, err = regress(data, "-g", "g,h")
    assert (status, out) == (0, 'Total -1 1 0\n"a b" 2 2 1\nz 1 NA NA\né 1 0.5 0\n')
    assert "2 rows with a missing value" in err and "group 'z, 1'" in err
    regress("g x y\na 1 1\na 2 2\nb 1 1\n", "-g", "g", "--strict").refuses("group 'b'")
    regress("g x y\na 1 1\nb 1 1\n", "-g", "g").refuses("no group")


@seeds(30)
def test_many_groups_at_once_give_what_each_does_alone(seed, regress, reading):
    """The accelerators fit groups in stacks, and the definition fits them one by one."""
    rng = random.Random(seed)
    cell = rng.choice(
        [
            lambda: rng.randint(0, 2),
            lambda: f"{rng.gauss(0, 9):.3f}",
            rng.random,
            lambda: 17 * 10**8 + rng.randint(0, 9),
        ]
    )
    data = "".join(
        f"{rng.choice(['k', '', '=', '#'])}{rng.randrange(12)},{rng.randint(0, 3)},{cell()},{cell()},{cell()}\n"
        for _ in range(150)
    )
    options = ["-g", 1, *rng.choice([["-x", 3], ["-x", "3,4", "-w", 2], ["-x", 3, "-p", 2, "--no-intercept"]])]
    options += rng.choice([[], ["--json"], ["--stats", "n,df,r,r2,adj_r2,rss,sigma,f,f_p,se,t,p"]])
    reading()
    expected = regress(data, *options)
    reading(fast=True)
    assert regress(data, *options) == expected
