import pytest

from hotplate.problems import BadInput
from hotplate.service.settings import Settings, misspelt_variables, read_settings


@pytest.fixture
def toml(tmp_path):
    def write(text):
        (tmp_path / "s.toml").write_text(text)
        return str(tmp_path / "s.toml")

    return write


def refusal(flags=None, environ=None, file=None):
    with pytest.raises(BadInput) as refused:
        read_settings(flags or {}, environ or {}, file)
    return str(refused.value)


def test_the_defaults_are_the_safe_ones():
    settings = read_settings({}, {})
    assert (settings.root_url, settings.auth) == ("http://127.0.0.1:8004", "token")
    assert not (settings.enable_abandon or settings.enable_adopt or settings.template_hosts)


def test_flags_beat_variables_which_beat_the_file(toml):
    environ = {
        "HOTPLATE_CONFIG": toml('port = 1\ncloud = "file"\nenable_adopt = true\nhost = "::1"'),
        "HOTPLATE_PORT": "2",
        "HOTPLATE_CLOUD": "variable",
        "HOTPLATE_ENABLE_ADOPT": "False",
        "HOTPLATE_HOST": "",
        "HOTPLATE_HIDDEN_STACK_TAGS": "hidden, data-processing-cluster",
    }
    settings = read_settings({"port": "0", "cloud": None}, environ)
    assert settings == Settings(
        port=0,
        cloud="variable",
        host="::1",
        hidden_stack_tags=("hidden", "data-processing-cluster"),
    )
    assert settings.listening_url == "http://[::1]:0"


def test_every_mistake_is_reported_at_once_with_its_origin(toml):
    file = toml('prot = 1\nhome = "/srv"\nenable_abandon = "maybe"\nmax_body_bytes = true')
    assert refusal({"port": "65536"}, {"HOTPLATE_AUTH": "basic"}, file).splitlines() == [
        f"{file}: There is no setting 'prot'. Did you mean 'port'?",
        f"{file}: 'home' can be given only as the variable HOTPLATE_HOME.",
        "--port must be a whole number from 0 to 65535. It is '65536'.",
        "HOTPLATE_AUTH must be one of token, keystone, none. It is 'basic'.",
        f"{file}: enable_abandon must be true or false. It is 'maybe'.",
        f"{file}: max_body_bytes must be a whole number from 1024 to 1073741824. It is True.",
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("host", "localhost:8004"),
        ("host", "0"),  # The resolver would take it for 0.0.0.0.
        ("public_url", "heat.example.org"),
        ("public_url", "https://heat.example.org/v1/%(tenant_id)s"),
        ("public_url", "https://heat.example.org:https"),
        ("public_url", "https://heat.example.org/\r\nSet-Cookie:a"),
        ("public_url", "https://me:canary@heat.example.org"),
        ("token", "canary"),
        ("token", "a canary with spaces in it"),
        ("template_hosts", "https://example.org/templates"),
    ],
)
def test_an_unfit_value_is_refused_and_a_secret_is_not_quoted(name, value):
    text = refusal(environ={f"HOTPLATE_{name.upper()}": value})
    assert text.startswith(f"HOTPLATE_{name.upper()} must be ")
    assert "canary" not in text


def test_a_file_that_cannot_be_used_is_named(toml, tmp_path):
    assert "No such file" in refusal(file=str(tmp_path / "missing.toml"))
    assert "is not valid TOML" in (text := refusal(file=toml("port = 1\nhost =\n")))
    assert "line 2" in text


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "heat.example.org"])
def test_no_authentication_beyond_loopback_must_be_forced(host):
    assert "--insecure" in refusal({"auth": "none", "host": host})
    assert read_settings({"auth": "none", "host": host, "insecure": True}, {}).host == host


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_no_authentication_is_allowed_on_loopback(host):
    assert read_settings({"auth": "none", "host": host}, {}).auth == "none"


def test_keystone_needs_a_service_account():
    assert "needs --cloud" in refusal({"auth": "keystone"})


def test_a_misspelt_variable_gets_a_warning():
    environ = {"HOTPLATE_TOKN": "canary", "HOTPLATE_HOME": "x", "HOTPLATE_PORT": "1", "PATH": ""}
    environ["HOTPLATE_PLUGINS"] = "x"
    assert list(map(str, misspelt_variables(environ))) == [
        "HOTPLATE_TOKN is not a setting, and has no effect. Did you mean 'HOTPLATE_TOKEN'?"
    ]
