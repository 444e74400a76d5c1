"""The memo always answers as the rewriter would."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bannerveil import Veil
from bannerveil.protocols.content import Kind
from bannerveil.rewrite.memo import Memo
from tests.support.pages import EDITS, PIECES, RAW_PIECES, response

HEAD = response("").head
REWRITER = Veil(EDITS, salt="s").rewriter
ROWS = "".join(f"<tr><td>Acmetron {row}</td></tr>" for row in range(8))
CHANGES = st.lists(st.sampled_from([*PIECES, *RAW_PIECES, "<meta charset=sjis>"]), max_size=3).map(
    "".join
)


class Counting:
    matcher = REWRITER.matcher

    def __init__(self):
        self.read = 0

    def __getattr__(self, name):
        def call(*args, **options):
            self.read += sum(len(arg) for arg in args if isinstance(arg, bytes))
            return getattr(REWRITER, name)(*args, **options)

        return call


@settings(max_examples=600)
@given(st.lists(st.tuples(CHANGES, CHANGES, CHANGES), max_size=5), st.booleans())
def test_a_changing_page_is_rewritten_as_if_from_scratch(versions, closed):
    memo = Memo(REWRITER)
    for a, b, c in [("1", "1", "1"), ("2", "2", "2"), *versions]:
        page = f"<h1>QX-200</h1><p>{a}</p>{ROWS}<p>{b}</p>{ROWS}<p>{c}{'<p></html>' * closed}"
        arguments = (Kind.HTML, HEAD, page.encode())
        assert memo.body(*arguments) == REWRITER.body(*arguments)


FIGURES = st.sampled_from(
    ["1", "22", "a0", "200", "sha256", "charset1", "h1", "9" * 300, "x", "Acmetron1"]
)
FORMS = [
    "<p>{}</p>",
    "<p>QX-{}</p>",
    "<p>Q&#{};-200&nbsp;</p>",
    '<input name="token" value="{}">',
    "<script>f('{}-a', 3)</script>",
    "<meta content=\"'{}-a'\">",
    "<p><!--{}--></p>",
    "<{}>",
    "<td>Password ({})</td>",
]


@settings(max_examples=400)
@given(
    st.sampled_from([Kind.HTML, Kind.XML]), st.sampled_from(FORMS), st.lists(FIGURES, max_size=6)
)
def test_any_figures_in_a_known_form_are_rewritten_as_if_from_scratch(kind, form, figures):
    memo = Memo(REWRITER)
    for figure in ["9" * 300, "8" * 300, "7" * 300, "6" * 300, *figures]:
        gap = form.format(figure)
        page = f"<h1>QX-200</h1>{gap}<td>Acmetron</td>{ROWS}<script>Acmetron</script>{gap}</html>"
        arguments = (kind, HEAD, page.encode())
        assert memo.body(*arguments) == REWRITER.body(*arguments)


@pytest.mark.parametrize("kind", [Kind.HTML, Kind.XML])
def test_figures_that_change_are_not_read_again_at_all(kind):
    rewriter = Counting()
    memo = Memo(rewriter)
    for number in range(6):
        rewriter.read = 0
        page = (
            f'{ROWS}<form><input value="f{number}e">{ROWS}<p>{10**number} packets</html>'.encode()
        )
        assert b"%d packets" % 10**number in memo.body(kind, HEAD, page).body
    assert rewriter.read == 0


def test_a_page_that_changes_in_a_new_place_each_time_costs_little_more_than_rewriting_it():
    rewriter, rng = Counting(), random.Random(0)
    memo, size = Memo(rewriter), 0
    for _ in range(100):
        changed = rng.randrange(200)
        page = "".join(f"<p>{row} Acmetron {row == changed}</p>" for row in range(200)).encode()
        memo.body(Kind.HTML, HEAD, page)
        size += len(page)
    assert rewriter.read < 1.2 * size


def test_only_the_part_that_changes_is_read_again():
    rewriter = Counting()
    memo = Memo(rewriter)
    for stamp in ("a", "b", "b", "ccc"):
        rewriter.read = 0
        page = f"<h1>QX-200</h1><p>{stamp} Acmetron</p>{ROWS * 9}</html>".encode()
        assert memo.body(Kind.HTML, HEAD, page) == REWRITER.body(Kind.HTML, HEAD, page)
    assert rewriter.read == len("<p>ccc Acmetron</p>")


def test_the_least_recently_used_page_makes_room():
    rewriter = Counting()
    memo, page = Memo(rewriter, capacity=2500), b"<p>" * 200
    for path in ("/a", "/b", "/a", "/c", "/a"):
        memo.body(Kind.HTML, HEAD, page, path)
    assert rewriter.read == 3 * len(page)
    memo.body(Kind.HTML, HEAD, page, "/b")
    assert rewriter.read == 4 * len(page)


def test_a_label_that_appears_in_the_changing_part_still_protects_the_next_cell():
    memo = Memo(REWRITER)
    for label in ("a", "b", "c", "d", "Password"):
        arguments = (Kind.HTML, HEAD, f"<tr><td>{label}</td><td>Acmetron</td>{ROWS}".encode())
        assert memo.body(*arguments) == REWRITER.body(*arguments)
