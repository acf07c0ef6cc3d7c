"""What is timed. In a command, {} is the input, and a word in capitals is one of the PROGRAMS in run.py."""

from typing import NamedTuple

from inputs import MB, dated_panel, export, grouped, panel, plain, spelled, with_text


class Case(NamedTuple):
    name: str
    input: str
    ours: str
    others: dict
    target: float | None = None  # for the fastest other's time over ours; or in `FEATURES`, for ours over its
    most_mb: int | None = None  # in any one process


LARGE = {"size": 200 * MB}
PANEL = {"rows": 4_000_000}
INPUTS = {
    **{f"{count}-columns": (plain(count, "%.4f"), LARGE) for count in (2, 5, 12, 50)},
    "aligned": (plain(5, "%11.4f", " "), LARGE),
    "17-digits": (plain(5, "%.17g"), LARGE),
    "exponents": (plain(5, "%.6e"), LARGE),
    **{style: (export(style), LARGE) for style in ("sheet", "csv", "csv2")},
    "1-MB": (plain(5, "%.4f"), {"size": MB}),
    "6-rows": (plain(4, "%.4f"), {"rows": 6}),
    "2000-x-181": (plain(181, "%.4f"), {"rows": 2000}),
    "2-GB": (plain(5, "%.4f"), {"size": 2000 * MB}),
    **{f"{count}-groups": (grouped(count), LARGE) for count in (1000, 3500)},
    "panel": (panel(), PANEL),
    "900-levels": (panel(levels=900), PANEL),
    "dated-panel": (dated_panel(20_000), {"rows": 2_000_000}),
    "long-keys": (panel(key="The Long-Established Company Number {} Limited"), PANEL),
    "million-firms": (panel(10**6), PANEL),
    "series": (spelled(lambda x, _: f"{x:.3f}"), {"rows": 10**6}),
    "bare": (spelled(lambda x, _: f"{x:.2f}"), LARGE),
    "money": (spelled(lambda x, _: f'"${x:,.2f}"', lambda x, _: f"{x / 100:.1f}%", lambda x, _: f'"{x:,.2f}"'), LARGE),
    "p-values": (spelled(lambda _, rng: f"{10 ** rng.uniform(-90, 0):.3e}"), LARGE),
    "line-breaks": (with_text("memo", lambda rng, _: rng.choice(['"two\nlines"', '"ends in one\n"', "none"])), LARGE),
    "survey": (
        with_text("p,q,r,s,t", lambda rng, _: ",".join(f"L{rng.randrange(n)}" for n in (2, 4, 7, 12, 20))),
        PANEL,
    ),
    "dates": (with_text("t", lambda _, n: f"{1 + n // 8 % 12}/{1 + n // 5 % 28}/2024 {n % 24}:{n * 7 % 60:02}"), LARGE),
}

POLARS, CLASSIC = {"polars": "PEER polars {}"}, {"c++": "CLASSIC < {}"}
FIXED = POLARS | {"loadtxt": "PEER loadtxt {}"} | CLASSIC
PIPED = {"polars": "cat {} | PEER polars -", "c++": "cat {} | CLASSIC"}
SMALL = {"loadtxt": "PEER loadtxt {}"}


def panel_case(name, source, formula, options, errors, *rest):
    ours = f"REGRESS '{formula}' {options} --stats se {{}}"
    return Case(name, source, ours, {"fixest": f"FIXEST {{}} '{formula}' {errors}"}, *rest)


AGAINST_PEERS = [
    Case("2 columns", "2-columns", "REGRESS {}", FIXED | {"duckdb": "PEER duckdb {}"}, 2),
    Case("5 columns", "5-columns", "REGRESS {}", FIXED, 2),
    Case("50 columns", "50-columns", "REGRESS {}", FIXED, 2),
    Case("aligned", "aligned", "REGRESS {}", CLASSIC, 3),
    Case("17 digits", "17-digits", "REGRESS {}", POLARS | CLASSIC, 1.5),
    Case("exponents", "exponents", "REGRESS {}", POLARS | CLASSIC, 1.5),
    Case("5 columns, pipe", "5-columns", "cat {} | REGRESS", PIPED, 1.5),
    Case("17 digits, pipe", "17-digits", "cat {} | REGRESS", PIPED, 1.5),
    Case("spreadsheet", "sheet", "REGRESS {}", {"polars": "PEER polars {} , a,b,c,y"}, 1.5),
    Case("write.csv", "csv", "REGRESS {}", {"polars": "PEER polars {} , a,b,c,y"}, 1.5),
    Case("write.csv2", "csv2", "REGRESS {}", {"polars": "PEER polars {} ';' a,b,c,y"}, 1.5),
    Case("1 MB", "1-MB", "REGRESS {}", SMALL, 0.8),
    Case("6 rows", "6-rows", "REGRESS {}", SMALL, 1.5),
    Case("180 terms", "2000-x-181", "REGRESS {}", SMALL, 0.7),
    Case("8 responses", "12-columns", "REGRESS -y 5-12 {}", {"polars": "PEER polars_responses {} 8"}, 2),
    Case("2 GB", "2-GB", "REGRESS {}", {}),
    Case("150,000 groups", "panel", "REGRESS -g firm -x a {}", {"duckdb": "PEER duckdb_groups {}"}, 1.2),
    Case("a million groups", "million-firms", "REGRESS -g firm -x a {}", {"duckdb": "PEER duckdb_groups {}"}, 0.7, 500),
    Case("--residuals", "panel", "REGRESS -x a,b,c --residuals {}", {"polars": "PEER polars_rows {}"}, 1.2),
    Case("--predict", "panel", "REGRESS -x a,b,c --predict {} {}", {"polars": "PEER polars_rows {} {}"}, 1),
    Case("--window", "series", "REGRESS -x a,b --window 250 {}", {"statsmodels": "PEER statsmodels {} 250"}, 3),
    Case("--window, Rust", "series", "REGRESS -x a,b --window 250 {}", {"polars-ds": "PEER polars_ds {} 250"}),
    panel_case("12 levels", "panel", "y ~ a + b + c + region", "", "iid", 2, 80),
    panel_case("firm effects", "panel", "y ~ a + b + c | firm", "", "iid", 2, 200),
    panel_case("two effects", "panel", "y ~ a + b + c | firm + year", "--cluster firm", "'~firm'", 1.5, 300),
    panel_case("two-way clusters", "panel", "y ~ a + b + c", "--cluster firm,year", "'~firm+year'", 1),
    Case("--hac", "panel", "REGRESS -x a,b,c --hac 10 --stats se {}", {"statsmodels": "PEER hac {} 10"}, 2),
    panel_case("--robust", "panel", "y ~ a + b + c", "--robust", "hetero", 1, 80),
    panel_case("five categories", "survey", "y ~ a + b + c + p + q + r + s + t", "", "iid"),
    panel_case("900 effects", "900-levels", "y ~ a + b + c | region", "", "iid"),
    panel_case("long keys", "long-keys", "y ~ a + b + c | firm", "", "iid"),
    panel_case("a million effects", "million-firms", "y ~ a + b + c | firm", "", "iid"),
    panel_case("weighted effects", "panel", "y ~ a + b + c | firm + year", "-w w", "iid '~w'"),
]


def feature(name, source, options, target=3, base="-x a,b,c {}"):
    return Case(name, source, f"REGRESS {options} {{}}", {"without": f"REGRESS {base}"}, target)


FEATURES = [
    Case("start-up", "6-rows", "REGRESS < {}", {"import click": "PYTHON -c 'import click'"}, 1.25),
    Case("start-up, options", "6-rows", "REGRESS --names < {}", {"import click": "PYTHON -c 'import click'"}, 1.25),
    feature("--poly 3", "1000-groups", "-x a,b,c -p 3"),
    feature("weights", "1000-groups", "-x a,b,c -w w"),
    feature("1,000 groups", "1000-groups", "-x a,b,c -g key"),
    feature("--summary", "1000-groups", "-x a,b,c -s"),
    feature("function term", "1000-groups", "-x 'log(a),b,c'", 4),
    feature("--where", "panel", "-x a,b,c --where 'a > -15'", 1.3),
    feature("--where text", "panel", "-x a,b,c --where \"region != 'region3'\"", 1.3),
    feature("dates", "dates", "-x 'days(t),b,c'"),
    feature("900 levels", "900-levels", "-x a,b,c,region", None),
    feature("money", "money", "", base="FOLDER/bare"),
    feature("p-values", "p-values", "", base="FOLDER/bare"),
    feature("line breaks", "line-breaks", "", base="FOLDER/bare"),
    feature("--interval", "panel", "-x a,b,c --residuals --interval prediction", base="-x a,b,c --residuals {}"),
    feature("8 responses", "12-columns", "-y 5-12", 1.5, base="{}"),
    feature("--test", "panel", "-x a,b,c --test . --test 'a = -2*b'", 1.05),
    feature("--hac", "panel", "-x a,b,c --hac 10 --stats se", 1.5, base="-x a,b,c --robust --stats se {}"),
    feature("calendar term", "dated-panel", "-x 'a,factor(month(day))'", 1.5, base="-x 'a,factor(month)' {}"),
    feature("logical term", "dated-panel", "-x 'a,I(b > 0)'", 1.5, base="-x a,flag {}"),
    feature(
        "--solve FILE",
        "panel",
        "-x a --interval prediction --solve {}",
        2,
        base="-x a --interval prediction --predict {} {}",
    ),
    feature("--json groups", "3500-groups", "-x a,b,c -g key --json", base="-x a,b,c -g key {}"),
]
