"""HTTP/1.0 and 1.1, with WebSockets and RTSP tunnels."""

from bannerveil.relay.http.relay import HttpRelay, PlainOnTls

__all__ = ["HttpRelay", "PlainOnTls"]
