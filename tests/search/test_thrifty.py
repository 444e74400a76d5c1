from dataclasses import replace
from itertools import product
from random import Random

import pytest

from bannerveil.banner import Banner
from bannerveil.core.edit import Action, Cover, Edit, Look
from bannerveil.core.slot import FREE, SHOWN
from bannerveil.scanners.detector import noticed
from bannerveil.scanners.folding import fold, folding
from bannerveil.scanners.unusual import UnusualCharacters
from bannerveil.search.problem import Problem
from bannerveil.search.run import search
from bannerveil.search.thrifty import Thrifty
from bannerveil.spaces.lexicon import Lexicon
from bannerveil.veil import Veil
from tests.support.toys import GREETING, LEXICON, PAGE, Rules, classifier, page, read, vendor

NAMED = Veil((Edit("Acmetron"), Edit("QX-200")))
JOINER = "\N{WORD JOINER}"


def found(banners, *scanners, start=NAMED, lexicon=LEXICON, **more):
    return search(start, banners, scanners, lexicon=lexicon, **more)


def added(veil):
    return [edit.word for edit in veil.edits[len(NAMED.edits) :]]


def test_a_veil_that_already_works_gets_nothing_more():
    assert found([PAGE, GREETING], Rules()) == NAMED


def test_one_word_is_enough_to_break_a_rule():
    veil = found([PAGE], rules := Rules([("Welcome to your", "acmetron")]))
    assert vendor(rules, veil.apply(PAGE)) is None
    assert added(veil) == ["Welcome"]


def test_it_goes_on_when_one_rule_waits_behind_another():
    rules = Rules([("Welcome", "acmetron"), ("Doorway", "its supplier"), ("login", "acmetron")])
    assert sorted(added(found([PAGE], rules))) == ["Doorway", "Welcome", "login"]


def test_among_a_thousand_words_it_finds_the_one_in_few_queries_without_evidence():
    words = " ".join("zz" + "".join(letters) for letters in product("abcdefghij", repeat=3))
    banner = page(f"<p>{words} tiny</p>")
    problem = Problem(NAMED, [banner], [Rules([("tiny", "acmetron")], tells=False)])
    assert added(Thrifty().solve(problem, Random(0))) == ["tiny"]
    assert problem.queries < 40


def test_what_cannot_be_hidden_costs_no_edits_and_the_rest_is_still_hidden():
    digest = Banner.parse(
        b'HTTP/1.1 401 No\r\nWWW-Authenticate: Digest realm="Vault"\r\n\r\nNo entry'
    )
    rules = Rules([(r'(?s)realm="Vault".*', "acmetron"), ("Doorway", "acmetron")])
    assert added(found([digest, PAGE], rules)) == ["Doorway"]


@pytest.mark.parametrize(
    "banner",
    [
        PAGE,
        GREETING,
        Banner.parse(b"Acmetron QX-200\r\nlogin: "),
        Banner.parse(b"RTSP/1.0 200 OK\r\nCSeq: 1\r\nServer: Acmetron\r\n\r\n"),
    ],
    ids=lambda banner: banner.protocol,
)
@pytest.mark.parametrize("start", [NAMED, Veil(cover=None)], ids=["planned", "empty"])
def test_a_classifier_is_misled_by_words_where_nobody_looks(banner, start):
    veiled = found([banner], scanner := classifier(), start=start).apply(banner)
    assert vendor(scanner, veiled) != "acmetron"
    seen = [[fold(p.text) for p in b.passages if p.place in SHOWN] for b in (banner, veiled)]
    assert seen[0] == seen[1]
    lent = [p for p in veiled.passages if "borealix" in p.text or "cobaltic" in p.text]
    assert all(passage.place in FREE for passage in lent)


def test_a_classifier_that_strips_invisible_characters_is_misled_without_being_asked():
    scanner = classifier({"borealix": {"borealix": 9}, "acmetron": {"qx-200": 3}})
    assert vendor(folding(scanner), NAMED.apply(PAGE)) == "acmetron"
    assert vendor(folding(scanner), found([PAGE], scanner).apply(PAGE)) == "borealix"


def test_a_classifier_whose_labels_are_mere_numbers_is_misled_too():
    scanner = classifier(labels=range(3))
    assert vendor(scanner, found([GREETING], scanner).apply(GREETING)) != "0"


def test_it_never_borrows_a_name_of_the_device_or_a_word_that_clients_act_on():
    risky = ("acmetron-pro", "qx200", "openvms", "login")
    lexicon = Lexicon({"vendor": {"borealix": (*risky, "tray")}})
    scanner = classifier({"acmetron": {}, "borealix": {**dict.fromkeys(risky, 9), "tray": 1}})
    assert found([GREETING], scanner, lexicon=lexicon).cover.ftp_greeting.startswith("tray FTP")


def test_borrowed_words_may_mislead_rules_but_not_lead_them_to_the_device():
    rules = Rules([("Acmetron", "acmetron"), ("borealix|printhead", "acmetron"), ("cobaltic", "c")])
    veiled = found([GREETING], rules, classifier()).apply(GREETING)
    assert (vendor(rules, veiled), vendor(classifier(), veiled)) == ("c", "cobaltic")


def test_a_rule_that_cannot_be_silenced_is_outvoted_only_with_a_lexicon_of_its_own_corpus():
    rules = Rules([("borealix", "borealix"), ("Doorway", "acmetron"), ("200 OK", "acmetron")])
    assert vendor(rules, found([PAGE], rules).apply(PAGE)) == "borealix"
    assert found([PAGE], rules, lexicon=None).cover == Cover()


def test_a_wrong_guess_at_an_error_page_is_not_turned_into_the_right_one():
    error = page("<p>Paper tray</p>", server="plain")
    assert vendor(classifier(), error) == "borealix"
    veil = found([PAGE, error], classifier())
    assert vendor(classifier(), veil.apply(error)) == "cobaltic"


def test_a_decoy_is_left_alone():
    cover = Cover(server="Dunlin", decoy="Dunlin D1")
    rules = Rules([("Acmetron|Doorway", "acmetron"), ("Dunlin", "dunlin")])
    veil = found([PAGE], rules, classifier(), start=replace(NAMED, cover=cover))
    assert veil.cover == cover
    assert vendor(rules, veil.apply(PAGE)) == "dunlin"
    assert all(edit.action is not Action.REPLACE for edit in veil.edits)


def test_the_exact_look_and_kept_words_are_respected():
    start = replace(NAMED, look=Look.EXACT, keep=("Welcome",))
    rules = Rules([("Welcome to your", "acmetron")], decodes=False)
    veiled = found([PAGE], rules, start=start).apply(PAGE)
    assert vendor(rules, veiled) is None
    assert b"Welcome" in veiled.data
    assert JOINER not in read(veiled.data)


COPIED = [
    "Password: sunflowers",
    "Kennwort: sunflowers",
    "<td>Wi-Fi key</td><td>sunflowers</td>",
    "SN4471-B",
    "a@sunflowers.example",
]


@pytest.mark.parametrize("copied", COPIED)
@pytest.mark.parametrize("decodes", [False, True])
def test_what_people_copy_gets_no_invisible_character_if_anything_else_will_do(copied, decodes):
    banner = page(f"<table>{copied}</table><p>at top</p>")
    pattern = "(sunflowers|SN4471)" + (".*at top" if decodes else "")
    veiled = found([banner], rules := Rules([(pattern, "acmetron")], decodes)).apply(banner)
    assert vendor(rules, veiled) is None
    assert "sunflowers" in read(veiled.data) or "SN4471-B" in read(veiled.data)


def test_it_gets_one_if_nothing_else_will():
    banner = page("<p>SN4471-B</p>")
    veiled = found([banner], rules := Rules([("SN4471", "acmetron")])).apply(banner)
    assert vendor(rules, veiled) is None


def test_under_the_limit_one_word_becomes_one_other():
    veil = found([GREETING], classifier(), start=Veil(cover=None), strategy=Thrifty(limit=0.85))
    assert veil.apply(GREETING).data == b"220 borealix QX-200 FTP server ready.\r\n"


def test_under_the_limit_it_finds_the_one_word_that_is_strong_enough():
    weights = {
        "acmetron": {"acmetron": 3, "qx-200": 4},
        "borealix": {"borealix": 1},
        "c": {"mesh": 4},
    }
    scanner = classifier(weights, labels=["acmetron", "borealix", "cobaltic"])
    veil = found([GREETING], scanner, start=Veil(cover=None), strategy=Thrifty(limit=0.85))
    assert veil.apply(GREETING).data == b"220 Acmetron mesh FTP server ready.\r\n"


class KnowsThePlainCover:
    name, threshold = "toy detector", 0.5

    def suspicion(self, banners):
        return [float(b"nginx" in b.data or b"Server: bor" in b.data) for b in banners]


def test_stealth_misleads_and_escapes_both_its_detector_and_the_trivial_check():
    detector, scanner = KnowsThePlainCover(), classifier()
    assert noticed(detector, [found([PAGE], scanner).apply(PAGE)]) == [True]
    veiled = found([PAGE], scanner, stealth=detector).apply(PAGE)
    assert vendor(scanner, veiled) != "acmetron"
    assert noticed(detector, [veiled]) == noticed(UnusualCharacters(), [veiled]) == [False]
    assert b"Acmetron" not in veiled.data


def test_stealth_never_gives_the_device_away_to_stay_unnoticed():
    veiled = found([PAGE], Rules(), stealth=UnusualCharacters()).apply(PAGE)
    assert vendor(Rules(), veiled) is None
