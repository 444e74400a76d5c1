"""A relay on wires that only record, so that a test can play both the client and the device."""

import http.client
import io
import random
from collections import deque
from dataclasses import replace
from itertools import pairwise

from bannerveil.core.address import Address
from bannerveil.core.edit import Edit
from bannerveil.relay.addresses import Addresses, Origin
from bannerveil.relay.relay import Ending, relay_for
from bannerveil.relay.site import Policy, Site
from bannerveil.veil import Veil

VEIL = Veil(edits=(Edit("Acme"), Edit("X200")), salt="salt")
OK = b"HTTP/1.1 200 OK\r\n"
PAGE = b"<html><title>Acme X200</title></html>"


def site(to="http://192.0.2.9", *, veil=VEIL, others=None, trusted=False, **policy):
    address = Address.parse(to)
    made = Site(address, veil, Addresses(address, others), Policy(**policy))
    return replace(made, veil=Veil(cover=None), trusted=True) if trusted else made


def get(target="/", *fields, method="GET", host="198.51.100.1:8080"):
    return "\r\n".join([f"{method} {target} HTTP/1.1", f"Host: {host}", *fields, "", ""]).encode()


def reply(body=PAGE, *fields, status=200, label="text/html"):
    typed = [f"Content-Type: {label}"] if label else []
    lines = [f"HTTP/1.1 {status} X", *typed, f"Content-Length: {len(body)}", *fields, "", ""]
    return "\r\n".join(lines).encode() + body


def pieces(data, rng):
    """The same bytes, cut at random; whole where there is no `rng`."""
    if rng is None or len(data) < 2:
        return [data]
    count = min(len(data) - 1, rng.choice([1, 3, 400]))
    cuts = [0, *sorted(rng.sample(range(1, len(data)), count)), len(data)]
    return [data[start:end] for start, end in pairwise(cuts)]


class _Received(io.BytesIO):
    def makefile(self, _mode):
        return self


def read_response(wire, method="GET"):
    """As Python's own client reads it, with the body in `.body`."""
    response = http.client.HTTPResponse(_Received(wire), method=method)
    response.begin()
    response.body = response.read()
    return response


class Dialogue:
    """The client `says` and the device `answers`, in pieces cut at random if there is a seed."""

    congested = closed = was_cut = streaming = connected = False
    device_held = client_secured = False
    _waking = None

    def __init__(self, at=None, *, seed=None, scheme=None, address="203.0.113.5", reachable=True):
        self.site, self.client, self.reachable = at or site(), address, reachable
        self.front = Origin(scheme or self.site.to.protocol, "198.51.100.1", 8080)
        self.connections, self.writes, self.reports, self.data_ports, self.plans = 0, [], [], [], []
        self._for_client, self._later = bytearray(), deque()
        self._rng = None if seed is None else random.Random(seed)
        self.relay = relay_for(self.site.to.protocol)(self)
        self._do(self.relay.opened)

    def says(self, data):
        for piece in pieces(data, self._rng):
            self._do(self.relay.from_client, piece)
        return self

    def answers(self, data, *, close=False):
        connection = self.connections
        for piece in pieces(data, self._rng):
            if self.connected and connection == self.connections:
                self._do(self.relay.from_device, piece)
        if close and self.connected and connection == self.connections:
            self.connected = False
            self._do(self.relay.device_ended, Ending.CLOSED)
        return self

    def pause(self):
        """Let short timers run out."""
        while self._waking is not None and not self.closed:
            self._waking = None
            self._do(self.relay.woken)
        return self

    def wait(self, seconds):
        for quiet in range(1, seconds + 1):
            self._do(self.relay.tick, quiet)
        return self

    def heard(self):
        """What the client has got since it last looked."""
        data, self._for_client = bytes(self._for_client), bytearray()
        return data

    def response(self, method="GET"):
        return read_response(self.heard(), method)

    def forwarded(self):
        """What the device has got since it last looked."""
        data, self.writes = b"".join(self.writes), []
        return data

    def _do(self, event, *arguments):
        self._later.append(lambda: event(*arguments))
        while self._later and not self.closed:
            self._later.popleft()()

    def to_client(self, *parts):
        if not self.closed:
            self._for_client += b"".join(parts)

    def to_device(self, *parts):
        if (data := b"".join(parts)) and self.connected:
            self.writes.append(data)

    def connect(self):
        if self.connected:
            self.relay.device_ready(True)
        elif self.reachable:
            self._later.append(self._connected)
        else:
            self._later.append(lambda: self.relay.device_ended(Ending.UNREACHABLE))

    def _connected(self):
        self.connected, self.connections = True, self.connections + 1
        self.relay.device_ready(False)

    def rest(self):
        pass

    def hang_up(self):
        self.connected = False

    def crowded(self):
        return False

    def stream(self, *, endless=True):
        self.streaming = True

    def hold_client(self, held):
        pass

    def hold_device(self, held):
        self.device_held = held

    def close(self, *, cut=False):
        self.closed, self.was_cut, self.connected = True, self.was_cut or cut, False

    def wake_in(self, seconds):
        self._waking = seconds

    def pump(self, size, then=None, *, upward=False):
        pass

    def work(self, job, then):
        self._later.append(lambda: then(job()))

    def replan(self, then):
        self.plans.append(then)
        return True

    def report(self, event, **details):
        self.reports.append((event, details))

    def secure_client(self):
        self.client_secured = True

    def secure_device(self):
        self._later.append(lambda: self.relay.device_ready(False))

    def open_data(self, port, *, secure_client, secure_device):
        self.data_ports.append((port, secure_client, secure_device))
        return 40000
