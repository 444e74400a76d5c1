"""Made-up devices, with a classifier, rules and a lexicon simple enough to reason about."""

import math
import re
from html import unescape

from bannerveil.banner import Banner
from bannerveil.core.identity import Identity, Verdict
from bannerveil.scanners.blackbox import BlackBox
from bannerveil.spaces.lexicon import WORD, Lexicon

WEIGHTS = {
    "acmetron": {"acmetron": 3, "qx-200": 2, "doorway": 1},
    "borealix": {"borealix": 6, "printhead": 3, "tray": 2},
    "cobaltic": {"cobaltic": 6, "uplink": 3, "mesh": 2},
}
LEXICON = Lexicon(
    {"vendor": {label: tuple(words) for label, words in WEIGHTS.items()}},
    {
        "acmetron": (("qx-200", 0.95), ("borealix", 0.85), ("uplink", 0.3)),
        "qx-200": (("acmetron", 0.95), ("printhead", 0.9)),
        "doorway": (("mesh", 0.5),),
    },
)
GREETING = Banner.parse(b"220 Acmetron QX-200 FTP server ready.\r\n")


def page(body, server="Acmetron"):
    head = f"HTTP/1.1 200 OK\r\nServer: {server}\r\nContent-Type: text/html\r\n\r\n"
    return Banner.parse(f"{head}<html>{body}</html>".encode())


PAGE = page("<title>QX-200 login</title><h1>Doorway</h1><p>Welcome to your Acmetron</p>")


def read(data):
    return unescape(data.decode(errors="replace"))


def classifier(weights=WEIGHTS, labels=None, calls=None):
    """A bag of words that leans to the first label, so hiding words alone never misleads it."""

    def predict_proba(banners):
        if calls is not None:
            calls.append(banners)
        rows = []
        for banner in banners:
            words = set(WORD.findall(read(banner).lower()))
            scores = [sum(w.get(word, 0) for word in words) for w in weights.values()]
            odds = [math.exp(score + 0.5 * (at == 0)) for at, score in enumerate(scores)]
            rows.append([each / sum(odds) for each in odds])
        return rows

    return BlackBox(predict_proba, labels or weights)


class Rules:
    """The first pattern that matches gives its vendor."""

    name = "toy rules"

    def __init__(self, rules=(("Acmetron|QX-200", "acmetron"),), decodes=True, tells=True):
        self.rules, self.decodes, self.tells = rules, decodes, tells

    def identify(self, banners):
        return [self._verdict(banner.data) for banner in banners]

    def _verdict(self, data):
        text = read(data) if self.decodes else data.decode("latin-1")
        for pattern, vendor in self.rules:
            if found := re.search(pattern, text):
                return Verdict(Identity(vendor=vendor), evidence=(found[0],) * self.tells)
        return Verdict()


def vendor(scanner, banner):
    return scanner.identify([banner])[0].identity.vendor
