"""The contract that every strategy keeps, and what is particular to each of the paper's."""

import subprocess
import sys
import textwrap
from random import Random

import pytest

from bannerveil.banner import Banner
from bannerveil.core.edit import Action, Edit
from bannerveil.core.errors import InputError
from bannerveil.scanners.folding import fold
from bannerveil.search.problem import Problem
from bannerveil.search.run import STRATEGIES, search
from bannerveil.search.shadow import Shadow
from bannerveil.search.swarm import Swarm
from bannerveil.spaces.space import NON_FOCUS
from bannerveil.spaces.visual import VisualSpace, greek
from bannerveil.veil import Veil
from tests.support.toys import GREETING, LEXICON, PAGE, Rules, classifier, page, vendor

BARE = Veil(cover=None)
AGAINST_RULES = ("shadow", "random", "regex", "replay")

every_strategy = pytest.mark.parametrize("name", STRATEGIES)


def found(strategy, banner=GREETING, scanner=None, start=BARE, seed=0):
    scanners = [scanner or classifier()]
    return search(start, [banner], scanners, strategy=strategy, seed=seed, lexicon=LEXICON)


@every_strategy
def test_it_defeats_the_kind_of_scanner_that_it_is_for(name):
    scanner = Rules([("Acmetron", "acmetron")]) if name in AGAINST_RULES else classifier()
    banner = Banner.parse(b"220 Acmetron\r\n")
    assert vendor(scanner, banner) == "acmetron"
    assert vendor(scanner, found(name, banner, scanner).apply(banner)) != "acmetron"


@every_strategy
@pytest.mark.parametrize("scanner", [classifier(), Rules()], ids=["classifier", "rules"])
@pytest.mark.parametrize("banner", [GREETING, PAGE], ids=["ftp", "http"])
def test_it_only_adds_edits_stays_within_the_limit_and_repeats_itself(
    name, scanner, banner, tmp_path
):
    start = Veil((Edit("login"),), cover=None, keep=("QX-200",), salt="s")
    problems = [Problem(start, [banner], [scanner], limit=0.85, lexicon=LEXICON) for _ in range(2)]
    veil, again = (STRATEGIES[name].solve(problem, Random(3)) for problem in problems)
    assert veil == again
    assert problems[0].admits(veil)
    assert (veil.edits[0], veil.keep, veil.salt) == (start.edits[0], start.keep, start.salt)
    assert b"QX-200" in veil.apply(banner).data
    veil.save(tmp_path / "found.veil.toml")
    assert Veil.load(tmp_path / "found.veil.toml") == veil


@every_strategy
@pytest.mark.parametrize("raw", [b"220 \r\n", b"HTTP/1.1 204 No Content\r\n\r\n"])
def test_a_banner_without_words_comes_back_as_it_was(name, raw):
    assert found(name, Banner.parse(raw)) == BARE


def test_a_misspelt_strategy_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'swarm'"):
        found("swram")


def test_the_swarm_combines_edits_when_no_single_one_is_enough():
    filler = " ".join(f"word{number}" for number in range(60))
    banner = page(f"<h1>alpha beta gamma</h1><p>{filler}</p>", server="plain")
    scanner = classifier({"one": {"word0": 0}, "two": {"alpha": 1, "beta": 1, "gamma": 1}})
    veil = found(Swarm(top=3), banner, scanner)
    assert vendor(scanner, veil.apply(banner)) == "one"
    assert {"alpha", "beta", "gamma"} <= {edit.word for edit in veil.edits}


@pytest.mark.parametrize("name", ["swarm", "shadow"])
def test_the_paper_edits_a_title_only_visually_and_never_a_script(name):
    banner = page("<title>Acmetron</title><script>id='QX-200'</script>", server="plain")
    scanner = classifier({"other": {}, "acmetron": {"acmetron": 3}})
    veiled = found(name, banner, scanner).apply(banner)
    assert veiled != banner
    assert fold(veiled.text) == banner.text


def test_the_papers_regions_and_edits_can_be_chosen():
    strategy = Swarm(regions=(NON_FOCUS,), visual=VisualSpace((greek,)), semantic=False, limit=0)
    veil = found(strategy, PAGE, classifier({"other": {}, "acmetron": {"acmetron": 3}}))
    assert [(e.action, e.places, e.to) for e in veil.edits] == [
        (Action.REPLACE, NON_FOCUS, "\u0391cmetr\u03bfn")
    ]


def test_algorithm_2_takes_close_words_from_outside_the_set_and_never_asks_the_rules():
    problem = Problem(BARE, [GREETING], [Rules()], lexicon=LEXICON)
    veil = Shadow(thorough=True).solve(problem, Random(0))
    assert veil.apply(GREETING).data == b"220 borealix printhead FTP server ready.\r\n"
    assert problem.queries == 1


def test_algorithm_2_stops_once_its_shadow_model_is_misled():
    veil = search(
        BARE, [GREETING], [Rules()], strategy="shadow", lexicon=LEXICON, shadows=[classifier()]
    )
    assert veil.apply(GREETING).data == b"220 borealix QX-200 FTP server ready.\r\n"


def test_algorithm_2_needs_neither_torch_nor_numpy():
    code = """
        import sys
        sys.modules.update(torch=None, numpy=None)
        from bannerveil.banner import Banner
        from bannerveil.scanners.builtin import BuiltinScanner
        from bannerveil.search.run import search
        from bannerveil.veil import Veil
        banner = Banner.parse(b"220 Lexmark FTP Server ready.")
        veil = search(Veil(cover=None), [banner], [BuiltinScanner()], strategy="shadow")
        assert b"Lexmark" not in veil.apply(banner).data
        """
    assert subprocess.run([sys.executable, "-c", textwrap.dedent(code)]).returncode == 0


def test_a_veil_beyond_a_strategys_own_limit_is_not_returned():
    class Reckless:
        limit = 0.99

        def solve(self, problem, random):
            return problem.adding(Edit(word) for word in GREETING.text.split()[1:])

    assert found(Reckless()) == BARE
