"""Gears for a histogram, against a search of all choices."""

import itertools
import random
import shlex

import pytest
from differential.command import report_of, run

# Its cost is 8*seq*seq, and seq must be a multiple of 4 up to 64.
SCORES = """x: f32[seq, 8]   y = MatMul(x, Transpose(x))
            z = Reshape(Add(x, Slice(f32[64, 8], [0], Shape<end = 1>(x))), [-1, 32])"""
IMAGE = "x: f32[1, 1, h, w]   y = Conv<pads = [1, 1, 1, 1]>(x, f32[1, 1, 3, 3])"
CLEAN = "seq,count\n3,1400\n9,20\n17,300\n40,2\n"


@pytest.fixture
def specialize(save, tmp_path):
    def call(graph, table, buckets, *options, status=0):
        path = tmp_path / "requests.csv"
        path.write_bytes(table if isinstance(table, bytes) else table.encode())
        return run("specialize", save(graph), "--histogram", path, "--buckets", buckets, *options, status=status)

    return call


def gears_in(done):
    return [tuple(gear["sizes"].values()) for gear in done.report["gears"]]


def table_of(header, requests):
    return header + "\n" + "".join(",".join(map(str, (*sizes, count))) + "\n" for sizes, count in requests.items())


def work(price, requests, gears):
    def cheapest(sizes):
        return min((price(*g) for g in gears if all(map(int.__ge__, g, sizes))), default=float("inf"))

    return sum(count * cheapest(sizes) for sizes, count in requests.items())


def least_work(price, requests, valid, buckets):
    return min(work(price, requests, some) for some in itertools.combinations(valid, buckets))


@pytest.mark.parametrize("seed", range(4))
def test_one_symbol_gets_the_best_valid_gears(specialize, seed):
    chance = random.Random(seed)
    requests = {(chance.randint(1, 64),): chance.randint(1, 500) for _ in range(20)}
    done = specialize(SCORES, table_of("seq,count", requests), 3, "--json", "-")
    valid, total = [(size,) for size in range(4, 65, 4)], sum(requests.values())
    best = [least_work(lambda seq: 8 * seq * seq, requests, valid, number) / total for number in (2, 3, 4)]
    assert work(lambda seq: 8 * seq * seq, requests, gears_in(done)) / total == best[1]
    found = done.report["buckets"]
    assert [found["one_fewer"]["mean"], found["mean"], found["one_more"]["mean"]] == pytest.approx(best)
    assert found["waste"] == pytest.approx(1 - work(lambda seq: 8 * seq * seq, requests, valid) / total / best[1])


def test_a_larger_size_is_chosen_where_it_is_cheaper(specialize):
    graph = """x: f32[n, 4]   c = Less(Shape<end = 1>(x), [16])
               y = If<then_branch = () { return MatMul(MatMul(x, f32[4, 64]), f32[64, 4]) },
                      else_branch = () { return MatMul(x, f32[4, 4]) }>(c)"""
    assert gears_in(specialize(graph, "n\n10\n12\n", 2, "--json", "-")) == [(16,)]


@pytest.mark.parametrize("seed", range(4))
def test_two_symbols_get_gears_near_the_best(specialize, seed):
    chance = random.Random(seed)
    requests = {(chance.randint(1, 90), chance.randint(1, 90)): chance.randint(1, 99) for _ in range(7)}
    gears = gears_in(specialize(IMAGE, table_of("h,w,count", requests), 3, "--json", "-"))
    corners = itertools.product(*map(set, zip(*requests, strict=True)))
    assert work(int.__mul__, requests, gears) <= 1.02 * least_work(int.__mul__, requests, corners, 3)


def test_gears_find_clusters_among_more_sizes_than_the_grid_has(specialize):
    requests = {(top - step, top - 99 + step): 1 for top in (101, 1003, 5007) for step in range(100)}
    gears = gears_in(specialize(IMAGE, table_of("h,w,count", requests), 3, "--json", "-"))
    assert gears == [(101, 101), (1003, 1003), (5007, 5007)]


def test_gears_keep_to_a_relation(specialize):
    table, limit = "h,w\n90,5\n5,90\n6,80\n", ("--assume", "h + w <= 100")
    assert sorted(gears_in(specialize(IMAGE, table, 2, *limit, "--json", "-"))) == [(6, 90), (90, 5)]
    assert "Raise --buckets" in specialize(IMAGE, table, 1, *limit, status=1).stderr
    assert "h=60, w=50 on line 2" in specialize(IMAGE, "h,w\n60,50\n", 1, *limit, status=1).stderr


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffSeq; Count\r\n3; 1400\r\n\r\n9; 20\r\n17; 300\r\n40; 2\r\n;\r\n",
        'Requests in May\n\n"count"\t"SEQ"\n1 400\t3\n20.0\t9\n3E+02\t17\n2\t40\nTotal\t69\n',
        'seq,note,count\r3,"a, ""b""\nc","1,400"\r9,,20\r17,x,300\r40,,2\r',
        "seq\n" + "3\n" * 1400 + "9\n" * 20 + "seq\n" + "17\n" * 300 + "40\n40",
    ],
    ids=["spreadsheet", "title and totals", "quotes", "joined logs"],
)
def test_a_file_reads_the_same_however_it_was_saved(specialize, table):
    found, clean = (specialize(SCORES, each, 2, "--json", "-").report for each in (table, CLEAN))
    assert (found["gears"], found["buckets"]) == (clean["gears"], clean["buckets"])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("length,count\n3,1\n", "the symbols are seq"),
        ("seq,count\n", "no request"),
        ("seq;count\n3;1.400\n", "line 2: '1.400' under 'count'"),
        ("seq,count\n3,1,400\n", "more cells"),
        ("seq,count\n3,1\n-4,1\n", "line 3"),
        ("seq,count\n3,1\n#N/A,1\n", "line 3"),
        ("seq,count\n3\n", "is empty"),
        ("seq,hits\n3,100\n9,1\n", "Name it 'count'"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_is_not_clear_is_refused(specialize, table, words):
    assert words in specialize(SCORES, table, 2, status=2).stderr


def test_a_request_past_the_valid_sizes_is_named(specialize):
    assert "seq=65 on line 3: seq is at most 64" in specialize(SCORES, "seq\n8\n65\n", 2, status=1).stderr


def test_the_choice_as_other_tools_flags(specialize, save):
    atc = shlex.split(specialize(SCORES, CLEAN, 2, "--emit", "atc").stdout)
    assert atc == ["--input_shape=x:-1,8", "--dynamic_batch_size=4,40"]
    assert report_of("check", save(SCORES), *atc)["verdict"] == "valid"
    trtexec = specialize(SCORES, CLEAN, 2, "--emit", "trtexec").stdout.split()
    assert trtexec[4:] == ["--profile=1", "--minShapes=x:40x8", "--optShapes=x:40x8", "--maxShapes=x:40x8"]
    assert "add --dim w=N" in specialize(IMAGE, "h\n8\n", 1, "--emit", "atc", status=2).stderr
