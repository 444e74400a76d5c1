"""Hide three mock devices behind the real gateway on loopback, and scan them before and after."""

from argparse import ArgumentParser, Namespace

from bannerveil.cli.output import as_json, note, say, table, toned

EXAMPLES = """\
  bannerveil demo
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: Namespace) -> int:
    from bannerveil.demo.story import play

    scenes, rows = play(note), []
    for scene in scenes:
        for before, after in zip(scene.direct.readings, scene.through.readings, strict=True):
            verdicts = str(before.still), str(after.still)
            rows.append((scene.name, f"{before.scanner} rules", *verdicts))
        if scene.nmap:
            rows.append((scene.name, "nmap -sV", *scene.nmap))
    header = ("device", "scanner", "directly", "through the gateway")
    identified = any(scene.through.identified for scene in scenes)
    if args.json:
        keys = ("device", "scanner", "before", "after")
        as_json({"identified": identified, "rows": [dict(zip(keys, r, strict=True)) for r in rows]})
        return int(identified)
    say()
    table(header, rows)
    say()
    say("The camera's heading, which a browser draws with the same pixels both ways:")
    for label, sent in (("directly", scenes[0].direct), ("veiled  ", scenes[0].through)):
        heading = sent.banners[0].text.partition("</h1>")[0].rpartition(">")[2]
        say(" ", toned(label, "faint"), heading)
    say()
    say("Now your own: bannerveil serve --from :8080 --to http://192.168.1.20")
    return int(identified)
