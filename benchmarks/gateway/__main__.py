"""The gateway's CPU time beside nginx's and mitmproxy's, doing the same job in the same run.

python -m benchmarks.gateway [pages] [latency] [streams] [sessions] [start] [--only TEXT]

Needs nginx and wrk, and for sessions nginx's stream module.
mitmproxy takes part if mitmdump is on the PATH.
"""

import argparse

from benchmarks.gateway.pages import latency, pages, start
from benchmarks.gateway.sessions import sessions
from benchmarks.gateway.streams import streams

if __name__ == "__main__":
    parts = {part.__name__: part for part in (pages, latency, streams, sessions, start)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--only", default="", metavar="TEXT", help="rows with this in their title")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments)
