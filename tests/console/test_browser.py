"""The console in a real Chromium.

They are all in one file, because no other test can run asyncio while Playwright is open.
"""

import contextlib
import http.server
import re
import shutil
import signal
import threading

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from hotplate.sandbox import Sandbox
from tests.support.templates import attr, files, nested, net, param, probe, resource, stack, value

MARKUP = "<img src=x onerror=alert(1)><b id=planted>bold</b>"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on the PATH: apt install chromium"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield launched.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
        launched.close()


@pytest.fixture
def page(browser):
    """Fails a test that causes a script error, breaks the policy, or calls another host."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "console": lambda said: "Policy" in said.text and faults.append(said.text),
        "request": lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        browser.on(event, listener)
    yield browser
    for event, listener in listeners.items():
        browser.remove_listener(event, listener)
    browser.goto("about:blank")
    assert not faults


def node(page, path):
    return page.locator(f'.node[data-path="{path}"]')


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, texts, encoding="utf-8"):
    chosen = [
        {"name": name, "mimeType": "text/plain", "buffer": text.encode(encoding)}
        for name, text in texts.items()
    ]
    page.get_by_label("Choose files").set_input_files(chosen)


def test_a_create_progresses_without_a_reload(page, console, gate):
    gate.close()
    held = {**gate.definition, "depends_on": ["first"]}
    template = stack(first=value(1), held=held, last=value(2, after=["held"]))
    console.up("live", files(t=template), waits=False)
    page.goto(f"{console.api.url}/ui")
    expect(page.get_by_role("row", name="live")).to_contain_text("1 of 3")
    page.evaluate("window.sameLoad = true")
    page.get_by_role("link", name="live").click()

    expect(page.get_by_role("region", name="Waiting")).to_contain_text("held waits for the test")
    expect(node(page, "held")).to_contain_class("running")
    expect(node(page, "last")).to_contain_class("waiting")
    gate.open()
    expect(node(page, "last")).to_contain_class("complete")
    expect(page.get_by_role("status")).to_have_text("Create complete")
    press(page, "Timeline")
    expect(page.locator(".span.critical .link")).to_have_text(["first", "held", "last"])
    assert page.evaluate("window.sameLoad")


def test_a_nested_failures_cause_is_found_by_keyboard(page, console):
    templates = files(
        top=stack(ok=value(1), app=nested("app.yaml", after=["ok"]), bystander=nested("by.yaml")),
        by=stack(first=probe(wait_secs=0.2), never=probe(after=["first"])),
        app="""
        resources:
          db:
            type: OS::Heat::TestResource
            properties: {fail: true}
        """,
    )
    page.goto(console.up("broken", templates))
    cause = page.get_by_role("region", name="Root cause")
    expect(cause.get_by_role("button")).to_have_text(["app/db"])
    cause.get_by_role("button").press("Enter")
    panel = page.get_by_role("complementary")
    expect(panel).to_be_focused()
    expect(panel.get_by_role("region", name="Template")).to_contain_text("app.yaml:3")
    expect(panel.get_by_role("region", name="Template")).to_contain_text("{fail: true}")
    expect(panel.get_by_role("region", name="Events")).to_contain_text("Create failed")
    expect(cause).to_contain_text(panel.locator(".notice").inner_text())
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()

    node(page, "ok").click()
    page.keyboard.press("Escape")
    expect(node(page, "ok")).to_be_focused()
    page.keyboard.press("ArrowRight")
    assert page.locator(".node:focus").bounding_box()["x"] > node(page, "ok").bounding_box()["x"]
    node(page, "app").focus()
    page.keyboard.press("Space")
    expect(node(page, "app/db")).to_have_count(0)
    expect(node(page, "app")).to_contain_text("1 failed")


def test_a_nested_stack_that_fails_by_itself_is_the_cause(page, console):
    word = resource("Heat::RandomString", character_sequences=[{"sequence": "xyz"}])
    top = stack(word=word, app=nested("app.yaml", size=attr("word", "value")))
    app = stack(None, {"size": {"type": "number"}}, v=value(1))
    page.goto(console.up("misfed", files(top=top, app=app)))
    cause = page.get_by_role("region", name="Root cause")
    expect(cause.get_by_role("button")).to_have_text(["app"])


def test_files_are_told_apart_however_they_were_saved(page, console):
    top = """
    description: Deploy it with -e env.yaml
    parameters: {word: {type: string}}
    resources: {part: {type: a-pi\u00e8ce.yaml, properties: {text: {get_param: word}}}}
    """
    part = stack(None, {"text": {"type": "string"}}, v=value(param("text")))
    chosen = files(top=top, **{"a-pie\u0300ce": part})  # As macOS spells it.
    chosen["env.yaml"] = "# For top.yaml, heat_template_version: wallaby\nparameters: {word: naïve}"
    page.goto(f"{console.api.url}/ui/new")
    page.get_by_label("Stack name").fill("saved")
    upload(page, {name: text.replace("\n", "\r\n") for name, text in chosen.items()}, "utf-16")
    expect(page.get_by_role("option")).to_have_text(["a-pi\u00e8ce.yaml", "top.yaml"])
    page.get_by_role("checkbox", name="env.yaml").check()
    expect(page.get_by_label("word")).to_have_attribute("placeholder", "naïve")
    press(page, "Review the plan")
    expect(page.get_by_role("region", name="Plan")).to_contain_text("2 to create")


def test_a_plan_is_reviewed_and_applied_and_then_undone(page, console):
    parameters = {
        "colour": {"type": "string", "constraints": [{"allowed_values": ["red", "blue"]}]},
        "password": {"type": "string", "hidden": True},
    }
    thing = probe(update_replace_value=param("colour"), value=param("password"))
    chosen = files(top=stack(None, parameters, thing=thing, more=nested("parts/more.yaml")))
    page.goto(f"{console.api.url}/ui/new")
    page.get_by_label("Stack name").fill("planned")
    upload(page, chosen)
    expect(page.get_by_role("alert")).to_contain_text("also needs parts/more.yaml")
    upload(page, files(more=stack(n=net(name="planned"))))
    page.get_by_label("colour").select_option("red")
    page.get_by_label("password").fill("opensesame")
    page.keyboard.press("Enter")
    plan = page.get_by_role("region", name="Plan")
    expect(plan).to_contain_text("3 to create")
    console.get("stacks/planned", 404)
    press(page, "Apply")
    expect(page.get_by_role("status")).to_have_text("Create complete")

    page.get_by_role("link", name="Update").click()
    expect(page.get_by_label("password")).to_have_attribute("placeholder", "Unchanged")
    page.get_by_label("colour").select_option("blue")
    press(page, "Review the plan")
    change = plan.get_by_role("article", name="thing")
    expect(change).to_contain_text("update_replace_value changed, from parameter colour")
    expect(change.locator("dd")).to_have_text(["red → blueforces replacement"])
    expect(page.get_by_role("button", name="Apply")).to_be_disabled()
    page.get_by_label("1 object in use").check()
    press(page, "Apply")
    expect(page.get_by_role("status")).to_have_text("Update complete")

    press(page, "History")
    expect(page.get_by_role("region", name="Difference")).to_contain_text("red → blue")
    press(page, "Roll back to 1…")
    expect(page.get_by_role("dialog")).to_contain_text("blue → red")
    press(page, "Roll back")
    expect(page.get_by_role("status")).to_have_text("Rollback complete")

    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("3 to delete")
    expect(page.get_by_role("button", name="Delete stack")).to_be_disabled()
    page.get_by_label("To confirm").fill("planned")
    press(page, "Delete stack")
    expect(page.get_by_role("status")).to_have_text("Delete complete")


def test_an_operation_is_cancelled_once_that_is_confirmed(page, console):
    page.goto(console.up("endless", files(t=stack(slow=probe(wait_secs=-1))), waits=False))
    press(page, "Cancel operation")
    assert console.get("stacks/endless")["can_cancel"]
    console.up("endless", files(t=stack(slow=probe(wait_secs=-1), v=value(1))), waits=False)
    confirm = page.get_by_role("dialog").get_by_role("button", name="Cancel operation")
    confirm.click()  # It was meant for the operation before.
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done", timeout=5000)
    assert console.get("stacks/endless")["can_cancel"]
    page.reload()
    press(page, "Cancel operation")
    confirm.click()
    expect(page.get_by_role("region", name="Root cause")).to_contain_text("cancelled")


def test_a_dialog_does_nothing_but_what_it_has_shown(page, console):
    first = {"a": value(1), "b": value(1)}
    address = console.up("raced", files(t=stack(**first)))
    console.up("raced", files(t=stack(**first, c=value(1))))
    page.goto(f"{address}?view=history")
    dialog = page.get_by_role("dialog")
    press(page, "Roll back to 1…")
    expect(dialog).to_contain_text("1 to delete")
    console.up("raced", files(t=stack(a=value(1), c=value(1))))  # Going back now makes b.
    press(page, "Roll back")
    expect(dialog.get_by_role("alert")).to_contain_text("Nothing was done", timeout=5000)
    expect(dialog.get_by_role("button", name="Roll back")).to_be_disabled()  # For a double click.
    assert console.get("stacks/raced")["operation"] == 3
    press(page, "Make a new plan")
    expect(dialog).to_contain_text("1 to create")
    press(page, "Go back")

    press(page, "Delete")
    page.get_by_label("To confirm").fill("raced")
    console.up("raced", files(t=stack(a=value(1), d=value(1))))
    press(page, "Delete stack")
    expect(dialog.get_by_role("alert")).to_contain_text("Nothing was done")
    expect(page.get_by_role("button", name="Delete stack")).to_be_disabled()
    press(page, "Make a new plan")
    expect(page.get_by_label("To confirm")).to_have_value("")


def test_markup_stays_text(page, console):
    name = MARKUP.replace("/", "")
    parameters = {
        "p": {"type": "string", "label": MARKUP, "description": MARKUP, "default": MARKUP}
    }
    template = stack(None, parameters, **{name: value(MARKUP)}) | {"description": MARKUP}
    address = console.up("marked", files(t=template))
    planted = page.locator("#planted, main img")

    page.goto(address)
    expect(page.locator(".description")).to_have_text(MARKUP)
    page.get_by_label("Find a resource").fill("onerror")
    page.keyboard.press("Enter")
    for title in ("Properties", "Attributes", "Template"):
        expect(page.get_by_role("region", name=title)).to_contain_text(name[:30])
    for view in ("Resources", "Timeline", "Outputs"):
        press(page, view)
        expect(page.locator(".view")).to_contain_text(name[:30])
        expect(planted).to_have_count(0)
    page.get_by_role("link", name="Update").click()
    expect(page.locator(".fields")).to_contain_text(MARKUP)
    upload(page, files(t=stack(r={"type": MARKUP})))
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    expect(planted).to_have_count(0)

    failing = stack(inner=nested("in.yaml"))
    console.up("erring", files(t=failing, **{"in": stack(**{name: probe(fail=True)})}))
    page.goto(f"{console.api.url}/ui/")
    page.get_by_label("Search stacks").fill("erring failed")
    expect(page.locator("tbody tr")).to_contain_text([name])
    page.get_by_role("link", name="erring").click()
    expect(page.get_by_role("region", name="Root cause")).to_contain_text(name)
    expect(planted).to_have_count(0)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<i>'")


def test_a_thousand_resources_fold_and_can_be_found(page, console):
    group = resource("Heat::ResourceGroup", count=1000, resource_def={"type": "OS::Heat::None"})
    page.goto(console.up("large", files(t=stack(fleet=group))))
    expect(page.locator(".node")).to_have_text([re.compile("1000/1000")])
    page.get_by_label("Find a resource").fill("fleet/777")
    page.keyboard.press("Enter")
    expect(page.locator(".node")).to_have_count(1001)
    expect(node(page, "fleet/777")).to_be_in_viewport(ratio=1)
    assert node(page, "fleet/777").bounding_box()["width"] > 100
    expect(page.locator("aside")).to_contain_text("as part of fleet")


@contextlib.contextmanager
def proxy(prefix, upstream):
    """Yield the URL of a proxy that strips a prefix. `upstream` gives where it leads."""

    class Forwarding(http.server.BaseHTTPRequestHandler):
        def forward(self):
            assert self.path.startswith(prefix), self.path
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            path, headers = self.path.removeprefix(prefix), self.headers.items()
            answer = upstream().send(
                httpx.Request(
                    self.command, upstream().base_url.join(path), headers=headers, content=body
                )
            )
            self.send_response_only(answer.status_code)
            for header in answer.headers.multi_items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = do_DELETE = forward

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forwarding) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{prefix}"
        server.shutdown()


def test_a_keystone_user_signs_in_behind_a_prefix(page, serve):
    with proxy("/heat", lambda: api.root) as url:
        api = serve(auth="keystone", public_url=url)
        page.goto(f"{url}/ui/stacks/none/such")
        for label, text in (("User", "demo"), ("Project", "demo"), ("Password", "wrong")):
            page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Keystone refused the login")
        page.get_by_label("Password").fill(Sandbox.PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("There is no stack 'such'")
        page.goto(f"{url}/ui")
        expect(page.get_by_role("banner")).to_contain_text("demo in demo")
        expect(page.get_by_text("There are no stacks yet")).to_be_visible()
        (cookie,) = page.context.cookies(f"{url}/ui/api/stacks")
        assert (cookie["path"], cookie["httpOnly"]) == ("/heat/ui/api", True)
        with page.expect_popup() as opened:
            page.evaluate("void open('new')")  # This page does not poll.
        expect(opened.value.get_by_role("banner")).to_contain_text("demo in demo")
        press(page, "Sign out")
        for tab in (page, opened.value):
            expect(tab.get_by_role("heading", name="Sign in")).to_be_visible(timeout=5000)
        opened.value.close()
        assert not page.context.cookies(f"{url}/ui/api/stacks")


def test_the_command_serves_the_local_home_to_its_link_alone(page, shell):
    slow = shell.write("t.yaml", stack(n=net(), slow=probe(after=["n"], wait_secs=-1)))
    making = shell.start("up", "local", "-t", slow, "--cloud", "sandbox")
    process = shell.start("ui", "--no-browser")
    link = process.stdout.readline().strip()
    page.goto(link.partition("#")[0])
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("row", name="local")).to_contain_text("1 of 2")
    assert "token" not in page.url
    making.kill()
    making.communicate()

    page.get_by_role("link", name="local").click()
    expect(page.get_by_role("region", name="Interrupted")).to_be_visible()  # Looking runs nothing.
    press(page, "Resume")
    expect(page.get_by_role("region", name="Waiting")).to_contain_text("slow")
    process.send_signal(signal.SIGINT)
    assert "hotplate resume" in shell.finish(process).stderr
