"""What a `signal` tells its operator where it has no answer."""

from harness import run

MODELS = {"air": {"type": "signal", "fields": ["x"]}}


def test_a_unit_is_not_watched_before_a_period_has_been_judged(fleet):
    daemon = fleet.add(models={"air": {**MODELS["air"], "period": "100d"}})
    daemon.configure(inputs=[{"socket": daemon.ingest, "time": "t"}])
    daemon.start().send([{"t": 1600000000 + 60 * i, "x": i % 7} for i in range(200)])
    assert daemon.request("alerts")["units"] == {"watched": 0, "learning": 1}


def test_why_points_to_the_commands_that_explain_a_signal(fleet):
    result = fleet.start(models=MODELS).ctl("why", "air")
    assert result.returncode == 1 and "`alerts` says which units are off" in result.stderr


def test_replay_says_when_periods_have_no_time_to_go_by(fleet, folder):
    log = folder / "log.csv"
    log.write_text("t,x\n1600000000,1\n1600003600,2\n")
    for keys in {}, {"time": "t"}:
        config = fleet.add(models=MODELS, inputs=[{"file": log, **keys}]).config_file
        result = run("diffest-sim", "replay", "--config", config, f"a={log}", check=True)
        assert ("names no `time`" in result.stderr) == (not keys)
