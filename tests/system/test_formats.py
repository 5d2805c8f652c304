"""Public files, read as they are, give what an independent reader gives."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import public_data, run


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
        (b'[{"x": 1}]\n', "one object on each line"),
        (b'[\n {\n  "x": 1\n }\n]\n', "part of a JSON document"),
        (b"t,x\n9,\x1b[2J\n", "9,?[2J"),
    ],
)
def test_check_names_the_cause_when_no_row_is_of_use(fleet, folder, content, cause):
    done = check(fleet, folder, content)
    assert done.returncode == 1
    assert cause in done.stdout
