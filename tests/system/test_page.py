"""The status page and the replay's report, as a person sees them in Chromium.

DIFFESTD_SCREENSHOTS names a folder for pictures of what each test saw."""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from browser import DESKTOP, PHONE, Browser
from harness import free_ports, wait_for
from simulator import sim_json
from test_http import FIELD, PROBE, fetch, hostile, needs_http, serve, tool  # noqa: F401

pytestmark = needs_http

PROBES = {"fridge": {"type": "normal", "fields": ["celsius"], "by": "probe"}}
LONG = "großküche-kühlraum-im-zweiten-untergeschoss-"
WARM, DEAD = [f"{LONG}{i}-tür" for i in (1, 2, 3)], "p7"
HOUR, DAY = 3600, 86400


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = Browser(tool("chromium"), tmp_path_factory.mktemp("profile"))
    yield chromium
    chromium.close()


def look(browser, address, name):
    """Opens the page at each width in turn."""
    for size in (DESKTOP, PHONE):
        browser.open(address, size)
        if folder := os.environ.get("DIFFESTD_SCREENSHOTS"):
            browser.screenshot(Path(folder) / f"{name}-{size[0]}.png")
        assert browser.fits()
        yield size


def home(daemon):
    return f"http://127.0.0.1:{daemon.port}/"


def week_of_probes(count):
    """Three are warm, one dies two days before the end, and p1 misses three hours on the way."""
    rng, end = np.random.default_rng(1), int(time.time())
    lines = ["t,probe,celsius"]
    for age in range(7 * DAY + HOUR, -1, -HOUR // 2):
        for probe in [*WARM, *(f"p{i}" for i in range(count - len(WARM)))]:
            if not (probe == DEAD and age < 2 * DAY or probe == "p1" and 0 < age - DAY < 4 * HOUR):
                lines.append(f"{end - age},{probe},{rng.normal(4 + 3 * (probe in WARM), 0.3):.2f}")
    return lines


def kitchen(fleet, count):
    daemon = fleet.add("kitchen", models=PROBES)
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    serve(daemon).start().send(week_of_probes(count))
    wait_for(lambda: len(daemon.request("alerts")["alerts"]) == 4, daemon.log)
    return daemon


def stretches(page):
    """The unbroken parts of the line of readings, each as the places across of its points."""
    path = re.search(r'd="([^"]*)"><title>readings<', page)[1]
    return [[float(x) for x in part.split()[:-1:2]] for part in path.split("M")[1:]]


def test_units_that_fail_together_and_a_dead_probe_are_named_at_once(fleet, browser):
    daemon = kitchen(fleet, 100)
    for _ in look(browser, home(daemon), "probes"):
        assert browser.first_screen("h1") == ["4 things need attention"]
        names = browser.first_screen("#alerts b")
        assert names[0] == f"kitchen fridge/{DEAD}"
        assert sorted(names[1:]) == [f"kitchen fridge/{name}" for name in WARM]
        assert browser.first_screen("#counts li") == ["100 units watched", "0 learning", "1 silent"]
        assert browser.texts("#units .alert") == ["silent", "odd", "odd", "odd"]
        assert browser.texts("#units td:last-child")[0].startswith("2d")
        assert browser.each("#units", "e.scrollWidth <= e.clientWidth") == [True]

    dead, warm = browser.each("#alerts a", "e.href")[:2]
    for _ in look(browser, dead, "dead-probe"):
        assert "last reading 2d" in browser.first_screen(".facts")[0]
        assert len(browser.each(".plot .mark", "1")) == 1
    for address, red in (warm, True), (f"{home(daemon)}?model=fridge/p2", False):
        for _ in look(browser, address, f"probe-{red}"):
            assert len(browser.first_screen(".plot")) == 1
            assert bool(browser.each(".plot .mark, .self.alert", "1")) == red
            assert set(browser.texts(".rows .alert > span")) == {
                f"kitchen/{name}" for name in [DEAD, *WARM]}
    # The table is that of `get`.
    shown = " ".join(browser.texts("#parameters td")).split()
    assert " ".join(shown) in " ".join(daemon.ctl("get", "fridge/p2").stdout.split())


def test_colours_can_be_read_in_light_and_dark(fleet, browser):
    def luminance(colour):
        parts = np.array(re.findall(r"\d+", colour)[:3], float) / 255
        linear = np.where(parts < 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    daemon = kitchen(fleet, 20)
    browser.open(home(daemon))
    for scheme in ("dark", "light"):
        browser.call("Emulation.setEmulatedMedia",
                     features=[{"name": "prefers-color-scheme", "value": scheme}])
        pairs = browser.each(".badge, .facts li, h1, a, th, small, header", """{
            let behind = e;
            while (getComputedStyle(behind).backgroundColor == "rgba(0, 0, 0, 0)")
              behind = behind.parentNode;
            return [getComputedStyle(e).color, getComputedStyle(behind).backgroundColor]; }""")
        for pair in pairs:
            low, high = sorted(map(luminance, pair))
            assert high / low >= 4.5, pair


def test_a_week_of_readings_outlasts_restarts_and_shows_its_gaps(fleet):
    daemon = kitchen(fleet, 20)
    before = fetch(daemon, "/?model=fridge/p1")[1]
    early, late = stretches(before)
    assert len(early) + len(late) >= 7 * 24 - 3
    assert stretches(fetch(daemon, f"/?model=fridge/{DEAD}")[1])[-1][-1] < 75

    size = (daemon.restart().state / "traces").stat().st_size
    daemon.send(["t,probe,celsius", f"{int(time.time())},p2,4"])
    assert 0 < (daemon.restart().state / "traces").stat().st_size - size < 300
    daemon.stop()
    with open(daemon.state / "traces", "ab") as file:
        file.write(b"torn by a power cut")
    for start in (daemon.start, daemon.restart):
        after = fetch(start(), "/?model=fridge/p1")[1]
        assert [len(part) for part in stretches(after)] == [len(early), len(late)]
    status, page = fetch(daemon, "/?model=fridge/p99")
    assert status == 404 and "has no unit fridge/p99" in page and "<svg" not in page

    assert serve(daemon).request("reload")["reloaded"]
    assert len(stretches(fetch(daemon, "/?model=fridge/p1")[1])) == 2
    daemon.configure(models={"fridge": {**PROBES["fridge"], "fields": ["volts"]}})
    assert daemon.request("reload")["reloaded"]
    daemon.send(["t,probe,volts", f"{int(time.time())},p1,230"])
    assert len(stretches(fetch(daemon, "/?model=fridge/p1")[1])) == 1


def test_thousands_of_units_are_searched_and_sorted_a_page_at_a_time(fleet, browser):
    models = {f"m{i}": {"type": "normal", "fields": [f"x{i}"], "by": "u", "combine": "none"}
              for i in range(16)}
    daemon = serve(fleet.add(models=models)).start()
    daemon.send([{"u": f"u{u}", **{f"x{i}": 1000 * i + u for i in range(16)}} for u in range(250)])
    assert len(fetch(daemon, "/")[1]) < 30000
    browser.open(home(daemon), PHONE)
    assert browser.texts("#pages span") == ["1 to 100 of 4,000"]
    assert browser.texts("h1") == ["No unit can be judged yet"]

    def wait_names(*names):
        wait_for(lambda: browser.texts("#units td a")[:len(names)] == list(names))

    for first in ("m0/u0", "m0/u1"), ("m15/u249", "m15/u248"):
        browser.run("document.querySelectorAll('#units th a')[2].click()")
        wait_for(lambda: browser.each("th[aria-sort]", "e.textContent") == ["Last reading"])
        wait_names(*first)
    browser.run("document.querySelector('#pages a').click()")
    wait_names("m15/u149")
    browser.run("document.querySelector('input').focus()")
    browser.call("Input.insertText", text="M3/u24")
    wait_names("m3/u249", "m3/u248")
    assert len(browser.texts("#units td a")) == 11

    daemon.send([{"u": "u24", "x3": 99999}])
    wait_names("m3/u24")
    assert browser.run("[document.activeElement.value, document.activeElement.selectionStart]") == [
        "M3/u24", 6]


def test_a_dead_peer_and_then_a_daemon_that_stops(fleet, browser):
    hub, roof = fleet.network(["hub", "roof"], [("hub", "roof")], gossip={"heartbeat": "200ms"})
    roof.start().send([{"x": i % 7} for i in range(100)])
    hub.configure(models={})
    serve(hub).start()
    wait_for(lambda: hub.status()["gossip"]["nodes"], hub.log)
    browser.open(home(hub))
    wait_for(lambda: not browser.texts(".alert"))
    browser.run("getSelection().selectAllChildren(document.querySelector('header span'))")
    roof.kill()
    wait_for(lambda: browser.texts("#alerts b") == ["roof"])
    assert browser.run("String(getSelection())") == "The fleet, from hub"
    for _ in look(browser, home(hub), "dead-peer"):
        assert browser.first_screen("h1") == ["1 thing needs attention"]
        assert browser.first_screen("#alerts .badge") == ["down"]

    hub.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: browser.first_screen("#offline"))
    hub.process.send_signal(signal.SIGCONT)
    wait_for(lambda: not browser.texts("#offline"))
    hub.stop()
    wait_for(lambda: browser.texts("#offline"))
    for size in (DESKTOP, PHONE):
        browser.resize(size)
        assert re.search(r"not answering.*\d:\d\d:\d\d", browser.first_screen("#offline")[0])
    if folder := os.environ.get("DIFFESTD_SCREENSHOTS"):
        browser.screenshot(Path(folder) / "stopped.png")


def test_each_fault_of_the_node_itself_is_said_at_the_top(fleet, folder):
    ours, theirs = fleet.network(["a", "b"], [("b", "a")], gossip={"heartbeat": "200ms"})
    theirs.configure(gossip={**theirs.config["gossip"], "key_file": fleet.key_file("other.key")})
    nowhere = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    ours.configure(gossip={**ours.config["gossip"], "peers": [nowhere]},
                   inputs=[{"file": folder / "absent.csv"}])
    ours.state.mkdir()
    (ours.state / "state").write_text("damaged")
    serve(ours).start()
    theirs.start()
    ours.configure(interval="soon")
    ours.request("reload")

    def missing():
        top = fetch(ours, "/")[1].split("<h2>")[0]
        return [words for words in (nowhere, "absent.csv", "started with no evidence",
                                    "a reload was refused", "key") if words not in top]

    wait_for(lambda: not missing(), missing)


def test_a_fleet_s_one_list_of_peers_is_no_fault(fleet):
    ours, theirs = fleet.network(["a", "b"], [("a", "a"), ("a", "b"), ("b", "a"), ("b", "b")],
                                 gossip={"heartbeat": "200ms"})
    serve(ours).start()
    theirs.start()
    wait_for(lambda: ours.status()["gossip"]["peers"])
    wait_for(lambda: "attention" not in fetch(ours, "/")[1], lambda: ours.request("peers"))


def test_every_type_of_model_has_a_plot_with_a_band(fleet):
    alike = {"fields": ["k"], "by": "u"}
    bands = {
        "expected": [{"type": "regression", "fields": ["x"], "response": "y", "by": "u"},
                     {"type": "logistic", "fields": ["x"], "response": "k", "by": "u"},
                     {"type": "signal", "fields": ["y"], "by": "u", "period": "10m"}],
        "most units": [{"type": "poisson", **alike}, {"type": "bernoulli", **alike},
                       {"type": "categorical", "categories": ["0", "1"], **alike}],
        "usual for it": [{"type": "normal", "fields": ["x", "y"]}]}
    models = {model["type"]: model for group in bands.values() for model in group}
    daemon = fleet.add(models=models)
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    rng, start = np.random.default_rng(1), int(time.time()) - 2 * DAY
    serve(daemon).start().send([
        {"t": start + 600 * step, "u": u, "x": x, "y": 2 * x + rng.normal(),
         "k": int(rng.integers(2))}
        for step, x in enumerate(rng.normal(20, 3, 280)) for u in "abc"])
    for band, group in bands.items():
        for model in group:
            address = f"/?model={model['type']}{'/a' if 'by' in model else ''}"
            wait_for(lambda: f"<title>{band}<" in fetch(daemon, address)[1], address)
            page = fetch(daemon, address)[1]
            assert len(stretches(page)) == 1 and re.search('class="band"[^>]* d="M', page)
            assert not re.search(r"\bnan\b|\binf\b", page)


def test_names_stay_text(hostile, browser):  # noqa: F811
    browser.open(home(hostile))
    for text in ["<script>", "<b onclick=x>", f"m/{PROBE}", FIELD, "{<i>bad line"]:
        assert text in browser.texts("main")[0]
    addresses = [*browser.each("#units td a", "e.href"), home(hostile) + "?model=<img>",
                 home(hostile) + '?find="><img>&sort=<img>&skip=-1', home(hostile)]
    for address in addresses:
        browser.open(address)
        assert not browser.each("main script, img, i, [onclick]", "1")
    browser.open(addresses[0])
    assert browser.texts("h1") == [f"m/{PROBE}"]
    assert browser.texts(".plot > title") == [FIELD]
    assert "<b onclick=x>/plain" in browser.texts(".rows span")


def test_a_report_opens_with_the_faulty_units(folder, browser):
    (folder / "log.csv").write_text("\n".join([*week_of_probes(70), "1,p1,warm", ""]))
    (folder / "config.yaml").write_text(yaml.safe_dump(
        {"inputs": [{"file": str(folder / "log.csv"), "time": "t"}], "models": PROBES,
         "interval": "30m"}))
    sim_json("replay", "--config", folder / "config.yaml", "--report", folder / "page.html",
             f"k={folder}/log.csv")
    for _ in look(browser, (folder / "page.html").as_uri(), "report"):
        assert browser.first_screen("h1") == ["4 units need attention"]
        faulty = {f"k fridge/{name}" for name in [DEAD, *WARM]}
        assert set(browser.first_screen("#alerts b")) == faulty
        assert set(browser.texts("#timeline b")) == faulty
        assert "1 rejected" in browser.first_screen(".facts")[0]
        assert len(browser.each(".plot", "1")) == 70
