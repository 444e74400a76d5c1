"""An nginx config with as much of each veil as nginx can express, and a list of the rest."""

import re
from collections.abc import Iterator, Sequence

from bannerveil.banner import Banner
from bannerveil.core.edit import Action, Cover
from bannerveil.core.errors import InputError
from bannerveil.core.slot import Place, Slot
from bannerveil.export import substitutions
from bannerveil.export.exported import Exported, comment
from bannerveil.export.upstreams import Upstream
from bannerveil.protocols.content import Kind, media_type
from bannerveil.rewrite.spelling import written
from bannerveil.service import Service
from bannerveil.veil import Veil

_ESCAPES = str.maketrans(
    {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t", "$": "${bannerveil_dollar}"}
)
_ALWAYS_HIDDEN = ("etag", "x-powered-by", "via", "mime-version", "p3p")
_NGINX_WRITES = ("server", "connection", "keep-alive", "transfer-encoding", "content-length")
_TOKEN = re.compile(r"[\w-]+", re.A)
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.A)
_LIMITS = (
    "nginx cannot make the status text and the order of headers uniform, empty comments, change"
    " the favicon's hash, respell redirects and cookies, or edit pages that are stored gzipped",
)
_SHARED = """\
geo $bannerveil_dollar { default "$"; }
map $http_upgrade $bannerveil_connection { default upgrade; "" close; }"""


def nginx(upstreams: Sequence[Upstream], others: Sequence[Service] = ()) -> Exported:
    """Blocks for nginx's http context. `others` are the services that are not HTTP."""
    notes = [*_LIMITS]
    notes += [f"{s.name}: nginx cannot veil {s.to.protocol}, so it is left out" for s in others]
    blocks = []
    for number, upstream in enumerate(upstreams, 1):
        if upstream.banners:
            rules = substitutions.from_pages(upstream.veil, upstream.banners)
        else:
            rules = substitutions.from_words(upstream.veil)
        notes += (f"{upstream.service.name}: {note}" for note in _unexpressed(upstream, rules))
        blocks += ["", comment(upstream.service.name), *_maps(upstream, number), "server {"]
        blocks += (f"    {line}" for line in _server(upstream.service))
        blocks += ["    location / {"]
        blocks += (
            f"        {line}" for line in (*_request(upstream, number), *_reply(upstream, number))
        )
        blocks += (f"        sub_filter {_quoted(a)} {_quoted(b)};" for a, b in rules.items())
        blocks += ["    }", "}"]
    lines = ["# Save as /etc/nginx/conf.d/bannerveil.conf. It names your devices: keep it private."]
    lines += ["# What is not expressed here:", *(comment(f"- {note}") for note in notes)]
    return Exported("\n".join([*lines, "", _SHARED, *blocks]) + "\n", tuple(notes))


def _maps(upstream: Upstream, number: int) -> Iterator[str]:
    to = upstream.service.to
    # Mapping every name would switch off the device's own check against DNS rebinding.
    yield f"map $host $bannerveil_host{number} {{"
    yield f'    default "{to.authority if upstream.service.hosts else "$http_host"}";'
    yield rf'    "~^([\d.]+|\[.*\]|localhost|)$" "{to.authority}";'
    yield "}"
    for header in ("origin", "referer"):
        # Only our own origin becomes the device's, or we would defeat its CSRF check.
        yield f'map "$scheme://$http_host $http_{header}" $bannerveil_{header}{number} {{'
        yield f"    default $http_{header};"
        mapped = f"{to.scheme}://$bannerveil_host{number}$bannerveil_rest"
        yield rf'    "~^(\S+) \1(?<bannerveil_rest>/.*|)$" "{mapped}";'
        yield "}"
    if cover := upstream.veil.cover:
        realm = written(cover.realm, Slot(0, 0, Place.REPLY))
        basic = f'Basic realm="{realm}"'
        yield f"map $upstream_http_www_authenticate $bannerveil_challenge{number} {{"
        yield "    default $upstream_http_www_authenticate;"
        yield f'    "~*^Basic " {_quoted(basic)};'
        yield "}"


def _server(service: Service) -> Iterator[str]:
    listen = service.listen
    yield f"listen {str(listen).removeprefix(':')}{' ssl' * listen.tls};"
    if listen.tls:
        if not service.cert:
            raise InputError(
                f"service {service.name!a}: nginx needs a certificate; add 'cert' and 'key'"
            )
        yield f"ssl_certificate {_quoted(str(service.cert))};"
        yield f"ssl_certificate_key {_quoted(str(service.key or service.cert))};"
    yield "server_tokens off;"
    yield "client_max_body_size 0;"
    if service.hosts:
        names = "|".join(re.escape(f"[{h}]" if ":" in h else h) for h in service.hosts)
        yield f'if ($host !~* "^({names})$") {{ return 200 ""; }}'
    if service.deny:  # A lenient device may read any of these as a way to a denied path.
        yield r'if ($request_uri ~* "^[^?]*(\.\.|;|\x5c|%2e|%25|%5c)") { return 404; }'
    for path in service.deny:
        # In a regular expression nginx expands no variable, and each byte is spelt in hex.
        pattern = re.sub(rb"[^\w/-]", lambda c: rb"\x%02x" % c[0][0], path.strip("/").encode())
        yield f'location ~* "^/{pattern.decode()}" {{ return 404; }}'


def _request(upstream: Upstream, number: int) -> Iterator[str]:
    service, to = upstream.service, upstream.service.to
    yield f"proxy_pass {to.scheme}://{to.authority};"
    yield "proxy_http_version 1.1;"
    headers = {
        "Host": f"$bannerveil_host{number}",
        "Origin": f"$bannerveil_origin{number}",
        "Referer": f"$bannerveil_referer{number}",
        "Upgrade": "$http_upgrade",
        "Connection": "$bannerveil_connection",
        "X-Forwarded-For": "$remote_addr" if service.forwarded_for else "",
    }
    headers |= dict.fromkeys(("Forwarded", "X-Real-IP", "Accept-Encoding", "Range"), "")
    yield from (f'proxy_set_header {name} "{value}";' for name, value in headers.items())
    yield "proxy_buffering off;"
    yield "proxy_buffer_size 64k;"
    yield "proxy_buffers 4 64k;"


def _reply(upstream: Upstream, number: int) -> Iterator[str]:
    heads = [(banner.head, banner.kind) for banner in upstream.banners if banner.head]
    if upstream.veil.cover:
        hidden = set(_ALWAYS_HIDDEN)
        for head, _ in heads:
            kept = upstream.veil.rewriter.head(head)
            hidden |= {name.lower() for name, _ in head.fields if not kept.values(name.lower())}
        for name in sorted(filter(_TOKEN.fullmatch, hidden.difference(_NGINX_WRITES))):
            yield f"proxy_hide_header {name};"
        yield "proxy_hide_header www-authenticate;"
        yield f"add_header WWW-Authenticate $bannerveil_challenge{number} always;"
    types = {media_type(head) for head, kind in heads if kind not in (Kind.DATA, Kind.ICON)}
    if others := sorted(filter(_MEDIA_TYPE.fullmatch, types - {"text/html"})):
        yield f"sub_filter_types {' '.join(others)};"
    yield "sub_filter_once off;"


def _unexpressed(upstream: Upstream, rules: dict[str, str]) -> Iterator[str]:
    service, veil, banners = upstream
    if banners:
        yield "only pages that a stranger reaches today are edited; export again after updates"
    else:
        yield "no page was captured, so names are edited only at the ends of an element's text"
    if veil.cover and veil.cover != Cover():
        yield "nginx sends its own Server header, so scanners will not report the decoy"
    for key in ("trusted", "user"):
        if getattr(service, key):
            yield f"'{key}' has no effect"
    yield "the limits on connections and failed logins have no effect"
    if service.to.tls:
        yield "the device's certificate is not pinned"
    for banner in banners:
        if banner.head and (left := _left(veil, banner, rules)):
            yield f"{banner.path} still says {', '.join(left)}"


def _left(veil: Veil, banner: Banner, rules: dict[str, str]) -> list[str]:
    """The names that a plain search would find in what nginx sends."""
    head = banner.head
    texts = [] if banner.kind is Kind.ICON else [substitutions.applied(rules, banner.text)]
    if head:
        kept = veil.rewriter.head(head)
        passed = (v for n, v in head.without("server").fields if kept.values(n.lower()))
        texts += [head.reason, *(value for value in passed if value[:6].lower() != "basic ")]
    hits = [(text, hit) for text in texts for hit in veil.rewriter.matcher.find(text)]
    return sorted({text[start:end] for text, (start, end, e) in hits if e.action is Action.HIDE})


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
