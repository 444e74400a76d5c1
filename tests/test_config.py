import pytest

from bannerveil.config import Config
from bannerveil.core.errors import InputError
from bannerveil.gateway.veils import orders
from bannerveil.service import Listen

CAMERA = '[service.camera]\nfrom = ":8080"\nto = "http://192.0.2.9"\n'


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "a.toml").write_bytes(text.encode())
        return Config.load(tmp_path / "a.toml")

    return loaded


@pytest.mark.parametrize(
    ("written", "to", "listen"),
    [
        ('":80"', "http", Listen("", 80)),
        ("80", "http", Listen("127.0.0.1", 80)),
        ('"localhost:80"', "http", Listen("127.0.0.1", 80)),
        ('"[::1]:80"', "http", Listen("::1", 80)),
        ('"https://:80"', "http", Listen("", 80, tls=True)),
        ('":80"', "https", Listen("", 80, tls=True)),
        ('"http://:80"', "https", Listen("", 80)),
    ],
)
def test_a_listener_is_loopback_unless_asked_and_never_silently_plain(load, written, to, listen):
    config = load(f'[service.a]\nfrom = {written}\nto = "{to}://192.0.2.9"')
    assert config.services[0].listen == listen


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no services"),
        ("format = 1", "is a veil"),
        (
            CAMERA + "trustd = []",
            r"\[service.camera\]: unknown key 'trustd'; did you mean 'trusted'",
        ),
        (CAMERA + 'trusted = ["lan"]', "write addresses like"),
        (CAMERA + 'deny = "/*/admin"', "starts of paths"),
        (CAMERA + "[gateway]\nmetrics = 8080", "needs the port of 'camera'"),
        (CAMERA + "connections = 0", "at least 1"),
        (CAMERA + 'password = "x"', "unknown key"),
        (CAMERA + 'user = "a"', "password_file"),
        (CAMERA + 'veil = "v"\nlook = "exact"', "its own look"),
        (CAMERA + 'passive_ports = "1-2"', "only for ftp"),
        (CAMERA + '[gateway]\nmetrics = ":9100"', "loopback only"),
        (CAMERA + CAMERA.replace("camera", "other"), "both listen on :8080"),
        (CAMERA.replace(":8080", "ftp://:21"), "use http or https"),
        (CAMERA.replace(":8080", ":99999"), "'from' cannot be"),
        (CAMERA.replace("http:", "ssh:"), "jump host"),
        (CAMERA.replace("192.0.2.9", "127.0.0.1:8080"), "own listener"),
    ],
)
def test_a_mistake_is_named_with_its_fix(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_star_at_the_end_of_a_denied_path_means_what_people_expect(load):
    assert load(CAMERA + 'deny = "/sub/*"').services[0].deny == ("/sub/",)


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load("\N{BYTE ORDER MARK}" + CAMERA.replace("\n", "\r\n")) == load(CAMERA)


def test_a_password_comes_from_a_file_or_the_environment_and_never_shows(
    load, tmp_path, monkeypatch
):
    (tmp_path / "secret").write_bytes(b"hunter2\r\n")
    monkeypatch.setenv("CAMERA", "hunter2")
    for source in ('password_file = "secret"', 'password_env = "CAMERA"'):
        config = load(f'{CAMERA}user = "a"\n{source}')
        assert config.services[0].password == "hunter2"
        assert "hunter2" not in repr(config)
    with pytest.raises(InputError) as caught:
        load(f'{CAMERA}user = "a"\npassword_env = "hunter2"')
    assert "hunter2" not in str(caught.value)


def test_a_devices_services_share_one_veil_which_changes_with_its_settings(load):
    ftp = '[service.ftp]\nfrom = "21"\nto = "ftp://192.0.2.9"\n'
    named = orders(load(f'{CAMERA}names = ["Acme"]\n{ftp}decoy = "Other"'))
    assert named["camera"] == named["ftp"]
    assert named["ftp"].path != orders(load(CAMERA + ftp))["ftp"].path
    assert orders(load(CAMERA + "connections = 1"))["camera"] == orders(load(CAMERA))["camera"]
