import time
from random import Random

import pytest

from assay.api.http.throttle import Throttle
from assay.api.http.workers import Task, Workers


def talking(workers, log, name, delays):
    def run():
        for delay in delays:
            log.append(name)
            with workers.in_flight():
                time.sleep(delay)
        log.append(f"{name} ended")

    return run


def test_tasks_interleave_alike_however_long_the_answers_take():
    def history(seed):
        workers, log, random = Workers(4), [], Random(seed)
        delays = [[random.random() / 200 for _ in range(1 + n % 4)] for n in range(12)]
        list(workers.run(Task(str(n), talking(workers, log, n, d)) for n, d in enumerate(delays)))
        return log

    first = history(1)
    assert first[:4] == [0, 1, 2, 3]
    assert first == history(2) == history(3)


@pytest.mark.parametrize("seed", range(10))
def test_tasks_whose_leases_clash_run_in_order_and_never_overlap(seed):
    workers, log, random = Workers(8), [], Random(seed)
    tasks = [
        Task(
            str(n),
            talking(workers, log, n, [0.001]),
            {random.randrange(12)},
            set(random.sample(range(12), random.randrange(2))),
        )
        for n in range(25)
    ]
    assert set(workers.run(tasks)) == set(tasks)
    overlaps = 0
    for later, second in enumerate(tasks):
        for earlier, first in enumerate(tasks[:later]):
            clash = first.changes & (second.changes | second.reads) or first.reads & second.changes
            overlap = log.index(later) < log.index(f"{earlier} ended")
            assert not (clash and overlap)
            overlaps += overlap
    assert overlaps


def test_one_slow_answer_does_not_hold_up_the_rest():
    workers, log = Workers(2), []
    slow, quick = talking(workers, log, "slow", [2]), talking(workers, log, "quick", [0] * 5)
    assert [task.name for task in workers.run([Task("slow", slow), Task("quick", quick)])] == [
        "quick",
        "slow",
    ]


def test_a_failure_ends_the_others_at_their_next_request_and_the_workers_can_be_used_again():
    workers, log = Workers(3), []

    def fail():
        with workers.in_flight():
            pass
        raise KeyError

    tasks = [Task("long", talking(workers, log, "long", [0] * 50)), Task("fail", fail)]
    with pytest.raises(KeyError):
        list(workers.run(tasks))
    assert len(log) < 5
    assert len(list(workers.run(tasks[:1]))) == 1


def test_tasks_end_when_their_reader_stops_reading():
    workers, log = Workers(2), []
    events = workers.run(Task(str(n), talking(workers, log, n, [0] * (1 + 50 * n))) for n in range(3))
    next(events)
    events.close()
    assert "1 ended" not in log and not workers.crowded


@pytest.mark.parametrize("count", [1, 4])
def test_racing_requests_overlap_and_nothing_else_runs_beside_one_that_is_alone(count):
    workers, log = Workers(count), []

    def race():
        with workers.alone():
            log.append("alone")
            workers.together(talking(workers, log, "a", [0.01]), talking(workers, log, "b", [0.01]))
            talking(workers, log, "c", [0.01])()

    list(workers.run([Task("other", talking(workers, log, "other", [0.001] * 4)), Task("race", race)]))
    start = log.index("alone")
    assert log[start : start + 7] == ["alone", "a", "b", "a ended", "b ended", "c", "c ended"]


def test_mapped_calls_share_the_workers_while_other_tasks_stand_still():
    workers, log = Workers(2), []

    def read_all():
        with workers.alone():
            log.append("alone")
            workers.map(lambda name: talking(workers, log, name, [0.01])(), "abc")

    list(workers.run([Task("other", talking(workers, log, "other", [0.001] * 4)), Task("all", read_all)]))
    start = log.index("alone")
    assert log[start + 1 : start + 4] == ["a", "b", "a ended"]
    assert set(log[start + 4 : start + 7]) == {"b ended", "c", "c ended"}


@pytest.mark.parametrize(("seconds", "overloaded"), [(0.05, True), (3.0, False)])
def test_the_throttle_backs_off_and_recovers(seconds, overloaded):
    throttle = Throttle(8)
    for _ in range(20):
        throttle.observe(0.05, overloaded=False)
    assert throttle.limit == 8
    for _ in range(20):
        throttle.observe(seconds, overloaded=overloaded)
    assert throttle.limit == 1
    for _ in range(50):
        throttle.observe(0.05, overloaded=False)
    assert throttle.limit == 8
