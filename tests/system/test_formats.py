"""Public files, read as they are, give what an independent reader gives."""

import json
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from harness import append, connect, public_data, run, wait_for


def normal(*fields, **keys):
    return {"type": "normal", "fields": list(fields), "outliers": "keep", "combine": "none", **keys}


def read_json_lines(path):
    return pd.json_normalize([json.loads(line) for line in path.read_text().splitlines()])


def read_line_protocol(path):
    fields = [line.split(" ")[1].split(",") for line in path.read_text().splitlines()]
    return pd.DataFrame([dict(field.split("=") for field in row) for row in fields]).astype(float)


def table(**options):
    return lambda path: pd.read_csv(path, **options).rename(columns=str.strip)


PLUG = ["time", "watts", "watts_8s"]
FRIDGES = ["599393_2012.01.08", "76C07F_2012.06.11", "995DED_2012.05.07"]
FRIDGES += ["B7BE29_2011.09.01", "B7E6F4_2012.01.13", "B83B9E_2012.02.01"]

# The file, how pandas reads it, and the input's settings.
FILES = [
    ("formats/2019-12-31_sds011_sensor_553.csv", table(sep=";"), {"time": "timestamp"}),
    ("formats/AirQualityUCI.csv", table(sep=";", decimal=",", na_values=[-200]), {}),
    ("formats/HOBO_RH_logger.csv", table(skiprows=1), {}),
    ("formats/WTC01_Table1.dat", table(skiprows=[0, 2, 3]), {"time": "TIMESTAMP"}),
    ("formats/astro_pi_data_20150824_085954.csv", table(), {"time": "time_stamp"}),
    ("formats/rtl_433.json", read_json_lines, {"time": "time"}),
    ("formats/bird-migration.line", read_line_protocol, {"format": "influx", "time": "time"}),
    ("irish-wind/wind.data", table(sep=r"\s+"), {}),
    ("helsinki-bikes.csv", table(sep=";"), {}),
    ("faithful.csv", table(), {}),
    ("purpleair/daily.csv", table(), {"time": "DAILY"}),
] + [
    (
        f"fridges/dev_{name}.csv",
        table(sep=";", names=PLUG),
        {"columns": PLUG, "time": "time", "time_format": "%d/%m/%Y %H:%M:%S"},
    )
    for name in FRIDGES
]


@pytest.mark.parametrize("name, read, settings", FILES, ids=[case[0] for case in FILES])
def test_every_column_has_the_mean_that_pandas_finds(fleet, name, read, settings):
    path = public_data(name)
    frame = read(path).select_dtypes("number")
    frame = frame.loc[:, frame.count() >= 10]
    assert len(frame.columns) >= 2
    daemon = fleet.start(
        inputs=[{"file": path, **settings}],
        fields={field: {"missing": [-200]} for field in frame} if "UCI" in name else None,
        models={f"m{i}": normal(field) for i, field in enumerate(frame)},
    )
    for i, field in enumerate(frame):
        daemon.wait_observations(frame[field].count(), f"m{i}")
        estimate = daemon.parameter("mean", f"m{i}")["estimate"]
        assert estimate == pytest.approx([frame[field].mean()], rel=1e-9, abs=1e-12), field


def test_radio_sensors_are_told_apart(fleet):
    path = public_data("formats/rtl_433.json")
    frame = read_json_lines(path).dropna(subset="temperature_C")
    daemon = fleet.start(models={"air": normal("temperature_C", by="model")})
    assert daemon.send(path.read_bytes())["accepted"] == len(frame)
    for value, readings in frame.groupby("model").temperature_C:
        assert daemon.model(f"air/{value}")["observations"] == len(readings)
        mean = daemon.parameter("mean", f"air/{value}")["estimate"]
        assert mean == pytest.approx([readings.mean()])


def test_each_edge_case_of_csv_gives_its_listed_cells(fleet):
    folder = public_data("formats/csv-spectrum")
    daemon = fleet.start()
    for path in sorted((folder / "csvs").iterdir()):
        rows = json.loads((folder / "json" / f"{path.stem}.json").read_text())
        frame = pd.DataFrame(rows).apply(pd.to_numeric, errors="coerce").dropna(axis=1, how="all")
        daemon.configure(models={f"{path.stem}_{field}": normal(field) for field in frame})
        assert "error" not in daemon.request("reload")
        assert daemon.send(path.read_bytes()) == {"accepted": len(rows), "rejected": 0}, path.name
        for field in frame:
            model = daemon.model(f"{path.stem}_{field}")
            assert model["observations"] == frame[field].count()
            if frame[field].count() > 1 and (mean := model["parameters"]["mean"]["estimate"]):
                assert mean == pytest.approx([frame[field].mean()])


def test_a_backlog_ages_by_its_own_timestamps(fleet, folder):
    hours = np.arange(200)
    values = np.random.default_rng(1).normal(hours / 50)
    socket = folder / "timed.sock"
    daemon = fleet.start(
        inputs=[{"socket": socket, "time": "t"}], models={"m": normal("x", half_life="20h")}
    )
    daemon.send([{"t": 1.7e9 + 3600 * t, "x": x} for t, x in zip(hours, values)], to=socket)
    expected = np.average(values, weights=0.5 ** ((hours[-1] - hours) / 20))
    assert daemon.parameter("mean")["estimate"] == pytest.approx([expected], rel=1e-6)


@pytest.mark.parametrize(
    "name, read, times, settings",
    [
        ("helsinki-bikes.csv", table(sep=";"), 1, {}),
        ("irish-wind/wind.data", table(sep=r"\s+"), 3, {"time_format": "%y %m %d"}),
    ],
    ids=["helsinki", "irish"],
)
def test_each_column_of_a_wide_table_is_a_unit(fleet, name, read, times, settings):
    path = public_data(name)
    frame = read(path)
    if settings:
        settings = {"time": list(frame.columns[:times]), **settings}
    frame = frame.iloc[:, times:].dropna(axis=1, how="all")
    daemon = fleet.start(
        inputs=[{"file": path, "wide": {"by": "station", "field": "x"}, **settings}],
        models={"m": normal("x", by="station")},
    )
    wait_for(lambda: daemon.status()["lines"]["accepted"] >= frame.count().sum(), daemon.status)
    models = daemon.request("get")["models"]
    assert daemon.status()["lines"]["rejected"] == 0
    assert len(models) == len(frame.columns)
    for station, model in models.items():
        column = frame[unquote(station.split("/", 1)[1])]
        assert model["observations"] == column.count()
        assert model["parameters"]["mean"]["estimate"] == pytest.approx([column.mean()], rel=1e-9)


def taken(fleet, folder, content, model=None, **settings):
    """The count and the mean of what a model takes from lines sent to an input."""
    socket = folder / "in.sock"
    models = {"m": model or normal("x")}
    daemon = fleet.start(inputs=[{"socket": socket, **settings}], models=models)
    daemon.send(content, to=socket)
    count = daemon.model()["observations"]
    return count, daemon.parameter("mean")["estimate"][0] if count > 1 else None


INFLUX = {"format": "influx"}
# Lines in which the readings of x are 1 and 3, and the input's settings.
ONE_AND_THREE = {
    "thousands": (b"t\tx\n9\t1\n9\t1,050\n9\t3\n", {}),
    "unknown-header": (b"t,x\n9,1\nat,rh\n9,50\n9,51\nt,x\n9,3\n", {}),
    "message-as-header": (b"t,rh,x\n9,2,1\n9,2,3\nNOTE,x,rh\n9,2,7\n", {}),
    "json-after-comma": (b't;x\n9;1,0\n{"x":3.000}\n{"x":"1,050"}\n', {}),
    "break-in-string": (b'm x=1\nm s="a\nm x=50\nb",x=3\n', INFLUX),
    "break-in-cell": (b'x,note\n1,"a\n50,b\nc"\n3,d\n', {}),
    "stale-header": (b"t;rh;x;u\n9;1;50\n9;3;50\n", {"columns": ["t", "x", "rh"]}),
    "unpadded-dates": (b"t,x\n2025/10/9 23:00,1\n2025/10/10 0:00,3\n", {"time": "t"}),
    "short-rows": (b"x,t,u\n1,2025-02-01\n3,2025-02-02\n", {"time": "t"}),
    "prefix": (b'2025-02-01T10:00Z a/b {"x":1}\n2025-02-01T10:01Z a/b {"x":3}\n', {"time": "t"}),
    "labelled": (b"x:1,rh:40\r\nx = 3 rh = 41\r\n", {}),
    "units": ("t,x\n9,1 °C\n9,3 °C\n9,50 °F\n".encode(), {}),
    "nul": (b'{"x":1}\0\n{"x":3}\0\n', {}),
    "array": (b'[{"x":1},{"x":3}]\n', {}),
    "encoding": ("t,x\r\n9,1\r\n9,3\r\n".encode("utf-16"), {"encoding": "UTF-16"}),
    "narrow": (b"id,v\nx,1\nrh,50\nx,3\n", {"narrow": {"field": "id", "value": "v"}}),
    "repeats": (b"t,x\n5,1\n5,1\n6,1\n6,3\n", {"time": "t", "repeats": "2s"}),
}


@pytest.mark.parametrize("kind", ONE_AND_THREE)
def test_only_the_true_readings_count(fleet, folder, kind):
    content, settings = ONE_AND_THREE[kind]
    assert taken(fleet, folder, content, **settings) == (2, pytest.approx(2))


@pytest.mark.parametrize("before, settings, after", [
    (b"t\tx\n9\t1\n9\t3", {"decimal": "comma"}, b",000\n"),
    (b"t,x\n9,1\nat,v\n", {"columns": ["t", "x"]}, b"9,3\n"),
    (b"t,x\n9,1\n", INFLUX, b"m x=3\n"),
    (b"t,x\n9,1\n", {"time": "t", "encoding": "latin1"}, b"never,50\n9,3\n"),
])
def test_a_connected_client_takes_new_settings_at_a_reload(fleet, before, settings, after):
    daemon = fleet.start()
    with connect(daemon.ingest) as client:
        client.sendall(before)
        daemon.wait_observations(1)
        daemon.configure(inputs=[{"socket": daemon.ingest, **settings}])
        for _ in range(2):
            assert daemon.request("reload") == {"reloaded": True}
        client.sendall(after)
        daemon.wait_observations(2)
    assert daemon.parameter("mean")["estimate"] == [pytest.approx(2)]


@pytest.mark.parametrize("command", ["score", "predict"])
def test_a_followed_file_is_asked_about_as_its_input_reads_it(fleet, folder, command):
    append(folder / "log-a.txt", [f"{hour}:00\t{hour},{hour % 3}00" for hour in range(24)])
    daemon = fleet.start(
        inputs=[{"file": folder / "log-{id}.txt", "columns": ["t", "y"], "decimal": "comma",
                 "time": "t", "time_format": "%H:%M"}],
        fields={"h": {"formula": "hour"}},
        models={"m": {"type": "regression", "response": "y", "fields": ["h"], "by": "id"}})
    wait_for(lambda: daemon.status()["lines"]["accepted"] == 24, daemon.status)
    done = daemon.ctl("--json", command, "m", folder / "log-a.txt")
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(replies) == 24 and not done.stderr
    for hour, reply in enumerate(replies):
        assert reply["model"] == "m/a"
        assert (reply["tail_probability"] > 0.1 if command == "score"
                else reply["mean"][0] == pytest.approx(hour, abs=0.3))


def test_a_number_in_json_is_never_in_doubt(fleet, folder):
    assert taken(fleet, folder, b'{"x":"21,5"}\n{"x":21.375}\n') == (2, pytest.approx(21.4375))


@pytest.mark.parametrize(
    "content, where, settings",
    [
        (b"m x=1,ok=True\nm x=3,ok=T\nm x=50,ok=False\n", {"ok": True}, INFLUX),
        (b"x,ok\n1,True\n3,TRUE\n50,False\n", {"ok": True}, {}),
        (b"m,measurement=n x=1\nm x=3\nn,measurement=m x=50\n", {"measurement": "m"}, INFLUX),
    ],
)
def test_where_sees_what_the_line_means(fleet, folder, content, where, settings):
    model = normal("x", where=where)
    assert taken(fleet, folder, content, model, **settings) == (2, pytest.approx(2))


@pytest.mark.parametrize(
    "text, settings",
    [
        ("07/01/25 01:00:00.000 PM", {"time_format": "%m/%d/%y %I:%M:%S.%f %p"}),
        ("2025 13:00:00.000 182", {"time_format": "%Y %H:%M:%S.%f %j"}),
        ("2025-07-01 15:00 CEST", {"time_format": "%F %R %Z", "timezone": "Europe/Berlin"}),
        ("2025-07-01 09:00", {"timezone": "America/New_York"}),
    ],
)
def test_a_time_is_read_rightly(fleet, folder, text, settings, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    content = f"t,x\n{text},1\n{text},1\n"
    count, mean = taken(fleet, folder, content, normal("t"), time="t", **settings)
    assert (count, mean) == (2, pytest.approx(1751374800, abs=1))


def test_a_zone_s_name_is_not_taken_for_utc(fleet, folder):
    content = b"t,x\n2025-02-01 10:00 CET,1\n"
    assert taken(fleet, folder, content, time="t", time_format="%F %R %Z")[0] == 0


def test_an_unknown_zone_is_an_error_with_its_place(fleet):
    daemon = fleet.add(inputs=[{"file": "a.csv", "timezone": "Europe/Atlantis"}])
    done = run("diffestd", "--config", daemon.config_file, "--check")
    assert done.returncode != 0
    assert ":7:13: timezone: unknown time zone" in done.stderr


def test_the_release_s_place_in_a_table_is_kept(fleet, folder, released):
    path = folder / "log.csv"
    append(path, b'rh;x;note\n50;1,0;a\n50;3,000;"b\nc')
    daemon = fleet.add(inputs=[{"file": path}], models={"m": normal("x")})
    current, daemon.command = daemon.command, released
    daemon.start().wait_observations(1)
    daemon.stop()
    daemon.command = current
    append(path, b'"\n50;2,000;d\nrain;wind;mode\n50;9;e\n')
    daemon.start().wait_observations(3)
    wait_for(lambda: daemon.status()["lines"]["rejected"] == 2, daemon.status)
    assert daemon.parameter("mean")["estimate"] == pytest.approx([2])


def check(fleet, folder, content, **settings):
    path = folder / "cellar.csv"
    path.write_bytes(content)
    return run("diffestd", "--config", fleet.add(**settings).config_file, "--check", path)


def test_check_shows_how_a_file_would_be_read(fleet, folder):
    content = b"Cellar\nTime;Probe;Temperature\n10:00;a;4,5\n10:01;b;4,0\n10:02;b;85,0\n10:03;a;5\n"
    done = check(
        fleet,
        folder,
        content,
        fields={"temperature": {"missing": [85]}},
        models={"fridge": normal("temperature", by="probe")},
    )
    assert done.returncode == 0
    assert (
        "  format     table\n"
        "  separator  semicolon, with decimal commas\n"
        "  header     Time | Probe | Temperature\n"
        "  rows       3 used, 1 rejected\n"
        "  rejected   1 missing value (temperature: listed under `missing`)\n"
        "             last at line 5: 10:02;b;85,0\n"
        "  model      fridge: 3 rows in 2 instances\n"
    ) in done.stdout


def test_check_uses_the_input_whose_pattern_fits(fleet, folder):
    inputs = [{"file": "/var/log/a.log"}, {"file": "/var/log/*.csv", "columns": ["t", "x"]}]
    done = check(fleet, folder, b"9,1\n9,2\n", inputs=inputs)
    assert "2 used, 0 rejected" in done.stdout


@pytest.mark.parametrize(
    "content, cause",
    [
        ("t,x\r\n9,1\r\n".encode("utf-16"), "UTF-16"),
        (b"t,y\n9,1\n", "names all the fields"),
        (b't,x\n9,"1,234"\n', "ambiguous"),
        (b"t,x\n9,1,234\n", "ambiguous"),
        (b"air x=1 17\n", "format: influx"),
        (b'[{"x": 1}, 2]\n', "array of objects"),
        (b"t,x\xb0\n9,1\n", "not UTF-8"),
        (b'{"x\xb0": 1}\n', "not UTF-8"),
        (b"Store\nt,rh,x (S/N 1)\n9,50,1\n", 'no "x"; nearest: "x (S/N 1)"'),
        (b'{"rh": 50, "air": {"x": 1}}\n', 'nearest: "air.x"'),
        (b"x" + b",c" * 4096 + b"\n", "4096 columns"),
        (b'[\n {\n  "x": 1\n }\n]\n', "part of a JSON document"),
        (b"t,x\n9,\x1b[2J\n", "9,?[2J"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_check_names_the_cause_when_no_row_is_of_use(fleet, folder, content, cause):
    done = check(fleet, folder, content)
    assert done.returncode == 1
    assert cause in done.stdout
