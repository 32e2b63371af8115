"""The thread count on a machine whose cores are shared, with a simulated clock."""

import pytest
import torch

from capsrel.threads import ThreadGovernor, Usage, process_usage


class Machine:
    """Eight cores. A batch takes 0.1 s, or 1 s if there are more threads than free cores."""

    def __init__(self, taken=0, parallel=1.0):
        self.taken, self.parallel, self.usage = taken, parallel, Usage()

    def work(self):
        threads, free = torch.get_num_threads(), 8 - self.taken
        seconds, preemptions = (1.0, 200) if threads > free else (0.1, 0)
        cores = min(threads, free) * self.parallel
        now = self.usage
        self.usage = Usage(now[0] + seconds, now[1] + cores * seconds, now[2] + preemptions)
        return threads

    def run(self, governor, batches):
        return [self.work() for _ in governor.over(range(batches))]


@pytest.fixture(autouse=True)
def eight_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    torch.set_num_threads(8)
    yield
    torch.set_num_threads(1)


def governed(**state):
    machine = Machine(**state)
    return machine, ThreadGovernor(lambda: machine.usage)


@pytest.mark.parametrize("parallel", [1.0, 0.4])
def test_an_idle_machine_keeps_every_thread_even_if_the_work_is_mostly_serial(parallel):
    machine, governor = governed(parallel=parallel)
    assert set(machine.run(governor, 200)) == {8}


@pytest.mark.parametrize("taken", [1, 3, 7])
def test_cores_that_others_take_are_given_up_at_little_cost(taken):
    machine, governor = governed(taken=taken)
    assert machine.run(governor, 1_000)[:3] == [8, 8 - taken, 8 - taken]
    assert machine.usage.seconds < 1.05 * 100
    assert torch.get_num_threads() == 8


def test_the_limit_outlasts_a_loop_and_is_lifted_once_the_cores_are_free():
    machine, governor = governed(taken=4)
    machine.run(governor, 2)
    machine.taken = 0
    threads = machine.run(governor, 400)
    assert (threads[0], threads[-1]) == (4, 8)


def test_the_callers_threads_come_back_after_an_error():
    machine, governor = governed(taken=4)
    with pytest.raises(ZeroDivisionError):
        for _ in governor.over(range(9)):
            assert 1 / (machine.work() - 4)
    assert torch.get_num_threads() == 8


def test_a_count_that_the_user_fixed_is_left_alone(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    machine, governor = governed(taken=4)
    assert set(machine.run(governor, 20)) == {8}


def test_the_real_counters_advance_with_work():
    before = process_usage()
    sum(range(3_000_000))
    after = process_usage()
    assert after.seconds > before.seconds and after.cpu_seconds > before.cpu_seconds
