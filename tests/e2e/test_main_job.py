"""One command, told only an address, hides a device from real scanners and changes no pixel."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from bannerveil import Banner, Edit, Look, Veil
from bannerveil.browser import chromium
from bannerveil.demo.devices import DEVICES, mock_device
from tests.support.pages import response
from tests.support.programs import free_port, need, running
from tests.support.scanning import nmap_services

MAKERS = ("hikvision", "tp-link", "ricoh")


@pytest.fixture(scope="module")
def ports(tmp_path_factory):
    """The three mock devices' own ports, and the gateway's port for each."""
    with ExitStack() as stack:
        devices = [stack.enter_context(mock_device(name)) for name in DEVICES]
        fronts = [free_port() for _ in devices]
        for device, front in zip(devices, fronts, strict=True):
            command = [sys.executable, "-m", "bannerveil", "serve", "--from", front, "--to", device]
            state = tmp_path_factory.mktemp("state")
            stack.enter_context(running([*command, "--state", state], front))
        yield [device.port for device in devices], fronts


def curl(port):
    return subprocess.check_output([need("curl"), "-si", "--noproxy", "*", f"127.0.0.1:{port}"])


def whatweb(port):
    command = [need("whatweb"), "-q", "--follow-redirect=never", "--log-json=-"]
    return subprocess.check_output([*command, f"http://127.0.0.1:{port}/"], text=True).lower()


def test_scanners_fail_and_people_see_the_same_page(ports):
    direct, fronts = ports
    services = nmap_services(need("nmap"), [*direct, *fronts])
    for maker, before, after in zip(MAKERS, services, services[3:], strict=False):
        assert maker in before.product.lower()
        assert (after.product in ("nginx", "vsftpd", ""), after.type) == (True, "")

    assert "hikvision" in whatweb(direct[0])
    assert "hikvision" not in whatweb(fronts[0])

    need("chromium")
    with chromium() as browser:
        for maker, device, front in zip(MAKERS[:2], direct, fronts, strict=False):
            before, after = curl(device), curl(front)
            assert maker.encode() not in after.lower()
            assert before[9:12] == after[9:12]
            assert not browser.view(Banner.parse(before)).changes(browser.view(Banner.parse(after)))


SCRIPTED = r"""<!doctype html><title>Zorvex</title>
<style>#zorvex::after { content: "Zorvex \41" } .zk-410 { color: red } /* Zorvex */</style>
<p id=zorvex class="zk-410" onclick="zorvex('Zorvex')">Zorvex ZK-410</p>
<script type=application/json id=data>{"Zorvex": "ZK-410"}</script>
<script type=text/template id=row><i title="Zorvex">Zorvex</i></script>
<input id=out><script>
<!-- Zorvex
class Zorvex { #zorvex = 1; static zorvex = `a${"Zorvex"}Zorvex`; get() { return this.#zorvex } }
var results = [], zk410 = 8, { zorvex: alias = 2 } = {};
function zorvex(name) { results.push(name) }  // Zorvex
zorvex: for (;;) break zorvex;
results.push(zk410 /2/ zk410, /^[zorvex]{6}\/ZK-410$/.test("zorvex/ZK-410"), { zk410 }, alias);
results.push(Zorvex.zorvex, new Zorvex().get(), String.raw`Zorvex`, "\nZorvex\x41", zorvex.name);
results.push(JSON.parse(data.textContent), eval("'Zorvex'"));
document.getElementById("zorvex").click();
document.write(row.textContent);
out.value = JSON.stringify(results);
</script>"""


@pytest.mark.parametrize("look", [Look.EXACT, Look.INVISIBLE])
def test_chromium_runs_respelt_scripts_and_styles_with_the_same_results(look):
    need("chromium")
    page = response(SCRIPTED)
    veiled = Veil((Edit("Zorvex"), Edit("ZK-410")), look).apply(page)
    assert veiled.text.lower().count("zorvex") == 1  # the tagged template
    with chromium() as browser:
        before, after = browser.view(page), browser.view(veiled)
    assert len(json.loads(json.loads(before.form_values[0])[0][1])) == 12
    assert (before.events, before.changes(after)) == (frozenset(), frozenset())
