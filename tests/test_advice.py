"""Each message that gives a remedy, followed to a fit."""

import shlex
from pathlib import Path

import pytest

ROWS = "1,3\n2,5\n4,9\n"
FIT = "2,1\n"
DATES = "day,y\n02/01/1970,3\n03/01/1970,5\n05/01/1970,9\n"

# The table, the first try, the remedy as the message gives it, the second try, and its result.
ADVICE = [
    (ROWS + "5,n.d.\n", "", "--na", "--na n.d.", FIT),
    (ROWS + "5,-999\n", "", "--na -999", "--na -999", FIT),
    ("1,3\n2,5\n-50,-99\n", "", "--not-na -99", "--not-na -99", FIT),
    ("x,y\n1,$3\n2,$5\n-0.5,-\n", "", "--not-na -", "--not-na -", FIT),
    ("x,y\n1,$3\n2,$5\n7,-\n", "", "--na -", "--na -", FIT),
    ("x,2019\n" + ROWS, "", "--header", "--header", FIT),
    ("Run,7\n" + ROWS, "", "--lines 2:", "--lines 2:", FIT),
    ("0,1\n1.0,3.0\n2.5,6.0\n", "", "--no-header", "--no-header", FIT),
    ("x y\n1 1 3\n2 2 5\n4 4 9\n", "", "--header", "--header", FIT),
    ("Trial one\n1 1 3\n2 2 5\n4 5 9\n", "", "--no-header", "--no-header", "2,0,1\n"),
    ("Wert\n1,5\n2,5\n", "", "--decimal ,", "--decimal ,", "2\n"),
    ("Wert\n" + ROWS, "", "--delimiter ,", "--delimiter ,", FIT),
    ("x,y\n" + ROWS + "Annual\nx,y\n9,9\n", "", "--lines :4", "--lines :4", FIT),
    ("x,y\n9,9\n8,1\nAnnual\nx,y\n" + ROWS, "", "--lines 4:", "--lines 4:", FIT),
    ("1,1,1\n2,2,2\nx,y\n" + ROWS * 2, "", "--lines 3:", "--lines 3:", FIT),
    ("# t,a,b\n" + "1,2,3\n" * 9 + "\n# p,q\n\n" + ROWS, "", "--lines 12:", "--lines 12: -x p", FIT),
    ("# t,a,b\n1,2,3\n# p,q\n" + ROWS, "", "--lines 3:", "--lines 3: -x p", FIT),
    ("# x,z\n1,1\n2,1\n# x,y\n" + ROWS, "", "--lines 4:", "--lines 4: -y y", FIT),
    ("# first run\n1 3\n2 5\n# second run\n4 9\n", "", "--no-header", "--no-header", FIT),
    ("x,y\n1,100,201\n2,200,401\n", "", "--header", "--header", FIT),
    ("Trial, north\n0.1,1,3\n0.2,2,5\n0.5,4,9\n", "", "--no-header", "--no-header", "0,2,1\n"),
    ("1,000\t3\n2,000\t5\n", "", "--decimal , for decimals", "--decimal ,", FIT),
    ("1,000\t2001\n2,000\t4001\n", "", "--decimal . for thousands", "--decimal .", FIT),
    ("1\t3\n" * 1500 + "2,5\t6\n", "", "--decimal ,", "--decimal ,", FIT),
    ("0,5 a 2,0\n1,5 b 4,0\n", "", "-d space", "-d space -D ,", FIT),
    ("1,5 to 9,3\n2,10 to 14,5\n", "", "-d ,", "-d ,", FIT),
    ("1:3\n2:5\n4:9\n", "", "-d", "-d :", FIT),
    ("x,y,k\n1,3,a\n2,5,b\n", "", "-y", "-y y", FIT),
    ("x,y\n" + ROWS, "-x y", "-y", "-x y -y x", "0.5,-0.5\n"),
    ("k,x,y\na,1,3\nb,2,5\n", "--strict", "-x", "--strict -x x", FIT),
    ("1,,3\n" * 1500 + "2,7,5\n", "", "-x", "-x 1", FIT),
    ("day,y\n1970-01-02,3\n1970-01-03,5\n", "-x day", "days(day)", "-x days(day)", FIT),
    (DATES, "-x days(day)", "days(day, '%d/%m/%Y')", "-x \"days(day, '%d/%m/%Y')\"", FIT),
    ("day,y\n2 I 70,3\n3 I 70,5\n", "-x days(day)", "give its format", "-x \"days(day, '%d I %y')\"", FIT),
    ("day,y\n" + ROWS, "-x days(day)", "write day alone", "-x day", FIT),
    ("size,y\n12kg,1\n15kg,3\n", "-x size", "factor(size)", "-x factor(size)", FIT),
    ("k,y\n" + "NA,0\n" * 1500 + "a,1\nb,3\n", "'y ~ k'", "factor(k)", "'y ~ factor(k)'", FIT),
    ("k,y\na,1\nb,3\n", "", "list it in -x, as k", "-x k", FIT),
    ("T \udcb0C,y\n" + ROWS, "-x 'T °C'", "call it c1", "-x c1", FIT),
    ("age,expenses\n" + ROWS, "-y charges", "age and expenses", "-y expenses", FIT),
    ("dose,gain\n" + ROWS, "-y gian", "did you mean gain?", "-y gain", FIT),
    ("k,3,1\n1,0,3\n2,0,5\n", "-H -x k -y 3", "c3", "-H -x k -y c3", FIT),
    ("a,b,y\n1,0,3\n2,1,5\n4,5,9\n", "-x a b", "-x a,b", "-x a,b", "2,0,1\n"),
    ("a,b,y\n1,0,3\n2,1,5\n4,5,9\n", "-x a+b", "'a,b'", "-x a,b", "2,0,1\n"),
    ("a,b,y\n1,2,3\n2,4,5\n4,8,9\n", "", "fewer terms", "-x a", FIT),
    ("k,x,y\na,1,3\na,2,5\na,4,9\n", "--cluster k", "--robust", "-x x --robust", FIT),
    ("k,x,y\na,1,3\na,2,5\n", "--where k==a", "in quotes", "--where \"k=='a'\"", FIT),
    ("x,y\n" + ROWS, "--where 1>0", "c1 > 0", "--where c1>0", FIT),
    ("t,x,y\n2024-01-01,1,3\n2024-01-02,2,5\n", "--where t<2025-1-1", "in quotes", "--where \"t<'2025-01-01'\"", FIT),
    ("a,b,y\n1,0,3\n2,0,5\n", "'y ~ (a+b)^2'", "I((a+b)^2)", "'y ~ I((a+b)^1)'", FIT),
    ("k,x,y\n" + "".join(f"k{i // 2},{i},{2 * i}\n" for i in range(2400)), "-x x,k", "--absorb", "--absorb k", "2\n"),
]


@pytest.mark.parametrize(("data", "first", "remedy", "second", "result"), ADVICE, ids=range(len(ADVICE)))
def test_advice_works(data, first, remedy, second, result, regress):
    refusal = regress(data, *shlex.split(first))
    refusal.refuses(remedy, status=refusal.status or 1)
    assert regress(data, "-D", ",", *shlex.split(second)).out == result


def test_a_nameless_table_to_predict_from_may_be_in_either_order(regress):
    data = "a,b,y\n1,0,3\n2,1,5\n4,5,9\n"
    Path("new").write_text("10,1\n")
    regress(data, "-x", "b,a", "--predict", "new").refuses("header", "table's order")
    assert regress(data, "-x", "a,b", "--predict", "new").out == "10,1,21\n"
    Path("new").write_text("b,a\n10,1\n")
    assert regress(data, "-x", "b,a", "--predict", "new").out == "b,a,fitted\n10,1,3\n"


def test_quotes_mend_what_the_advice_says_they_do(regress):
    regress("k,x,y\n#f00,1,3\n#0f0,2,5\n").refuses("#", "in quotes")
    assert regress('k,x,y\n"#f00",1,3\n"#0f0",2,5\n').out == FIT
    regress("x,y\n1000,$2,001\n2000,$4,001\n").refuses("in quotes")
    assert regress('x,y\n1000,"$2,001"\n2000,"$4,001"\n').out == FIT


def test_sums_are_told_from_a_table(regress):
    sums = regress(ROWS, "--sums").out
    regress(sums).refuses("--merge")
    assert regress(sums, "--merge").out == FIT


def test_two_decimal_marks_get_no_advice_that_leads_in_a_circle(regress):
    for options in ([], ["--decimal", "."], ["--decimal", ","]):
        result = regress("x;y\n1;2,5\n2;3.5\n3;4,5\n", *options)
        result.refuses("one way")
        assert "--decimal" not in result.err
