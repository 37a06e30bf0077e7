import pytest

from allennlp_coverage.study.progress import Forecast, Work, in_words


def simulate(jobs, places):
    """Each job is its work and its seconds. Yields the forecast and the truth, every 10 seconds."""
    forecast, starts, ends, free = Forecast(), {}, {}, [0] * places
    for key, (_, seconds) in jobs.items():
        starts[key] = min(free)
        free[free.index(starts[key])] = ends[key] = starts[key] + seconds
    for now in range(0, max(ends.values()), 10):
        running = [key for key in jobs if starts[key] <= now < ends[key]]
        left = {key: jobs[key][0] for key in jobs if now < ends[key]}
        yield now, forecast.seconds_left(now, left, running), max(ends.values()) - now


@pytest.mark.parametrize("places", [1, 2, 8])
def test_unlike_runs_are_forecast_by_their_size_and_then_by_their_kind(places):
    kinds = [(Work("small", 500), 60), (Work("control", 0), 20), (Work("whole", 10_000), 1000)]
    jobs = {f"{work.kind} {seed}": (work, time) for seed in range(3) for work, time in kinds}
    found = list(simulate(jobs, places))
    assert found[0][1] is None
    for now, forecast, truth in found:
        if now >= 80:
            # By its size, each whole run is thought 200 seconds longer until one has ended.
            assert forecast == pytest.approx(truth, abs=600 if now <= 1080 else 50)


def test_a_first_epoch_gives_a_forecast():
    forecast, waiting = Forecast(), {"b": Work("same", 1)}
    assert forecast.seconds_left(0, {"a": Work("same", 1)} | waiting, ["a"]) is None
    for now in (100, 150):
        left = {"a": Work("same", 1, done=0.25)} | waiting
        assert forecast.seconds_left(now, left, ["a"]) == 800 - now


def test_a_place_counts_while_its_next_job_is_starting():
    forecast, jobs = Forecast(), dict.fromkeys("abcd", Work("same", 1))
    forecast.seconds_left(0, jobs, ["a", "b"])
    del jobs["a"], jobs["b"]
    assert forecast.seconds_left(100, jobs, ["c"]) == 100


def test_no_time_reads_as_a_time_of_day():
    found = list(map(in_words, (20, 3140, 3590, 45_000)))
    assert found == ["under a minute", "about 52 min", "about 1 h 0 min", "about 12 h 30 min"]
