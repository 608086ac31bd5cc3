import pytest

from hotplate.service.auth import access_rules


@pytest.mark.parametrize(
    ("pattern", "path", "allowed"),
    [
        ("/v1/p/stacks", "/v1/p/stacks", True),
        ("/v1/p/stacks", "/v1/p/stacks/web", False),
        ("/v1/*/stacks", "/v1/p1/stacks", True),
        ("/v1/{project}/stacks", "/v1/p1/stacks", True),
        ("/v1/*/stacks", "/v1/p/q/stacks", False),
        ("/v1/*/stacks", "/v1//stacks", False),
        ("/v1/*/stacks/web-*", "/v1/p/stacks/web-1", True),
        ("/v1/**", "/v1/p/stacks/web/1", True),
        ("/v1/**/events", "/v1/p/stacks/web/1/events", True),
        ("/v1/**/events", "/v1/p/stacks/web/1/export", False),
        ("/v1/p/stacks/a.c", "/v1/p/stacks/abc", False),
        pytest.param("/" + "**a" * 60 + "b", "/" + "a" * 500, False, id="no backtracking"),
    ],
)
def test_paths(pattern, path, allowed):
    rule = {"service": "orchestration", "method": "GET", "path": pattern}
    assert access_rules.allow([rule], "GET", path) is allowed
    assert not access_rules.allow([rule], "PUT", path)
