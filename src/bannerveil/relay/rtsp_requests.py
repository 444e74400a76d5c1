"""What an RTSP client sends, whether directly or through an HTTP tunnel."""

from bannerveil.protocols.request import Refusal, Request, head_length
from bannerveil.relay.rtsp_replies import MAX_BODY, without_addresses
from bannerveil.relay.site import Site


def first_request(unread: bytes) -> tuple[Request, bytes, bytes] | None:
    """A whole request, its body and what follows, or None if more must come."""
    if not (size := head_length(unread)):
        return None
    request = Request.parse(unread[:size])
    length = request.length()
    if request.head.version != "RTSP/1.0" or length is None or length > MAX_BODY:
        raise Refusal(400, "not an RTSP/1.0 request")
    end = size + length
    return (request, unread[size:end], unread[end:]) if len(unread) >= end else None


def for_device(request: Request, site: Site) -> Request:
    """UDP media would go round the gateway, or anywhere. Players fall back to TCP after a 461."""
    if transports := request.head.values("transport"):
        offers = ",".join(transports).split(",")
        over_tcp = [offer for offer in offers if offer.partition(";")[0].upper().endswith("/TCP")]
        if not over_tcp:
            raise Refusal(461, "a transport other than TCP")
        request = request.setting("Transport", without_addresses(",".join(over_tcp)).strip())
    if site.trusted or request.head.get("authorization"):
        return request  # the target stays byte for byte, because a Digest is a hash over it
    return request._replace(target=site.rewriter.restore(request.target))
