"""The package and the Python process do not affect each other."""

import multiprocessing
import platform
import subprocess
import sys

import pytest

import lockstep

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def run_script(script: str, *arguments: str) -> str:
    """Returns the output of a new interpreter, which has not loaded the library."""
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_limits_and_signal_mask_are_unchanged() -> None:
    script = """if True:
        import resource, signal, lockstep
        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard_limit))
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGCHLD])
        lockstep.tv(pairs=64, steps=2)
        print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
        print(*(number.name for number in signal.pthread_sigmask(signal.SIG_BLOCK, [])))
    """
    assert run_script(script).split() == ["256", "SIGCHLD"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="sets MXCSR")
@pytest.mark.parametrize("mxcsr", ["9fc0", "5f80"], ids=["flush_to_zero", "round_upward"])
def test_floating_point_mode_changes_no_variate(mxcsr: str) -> None:
    script = """if True:
        import contextlib, ctypes, hashlib, sys, lockstep
        libm = ctypes.CDLL("libm.so.6")
        environment = (ctypes.c_uint32 * 8)()  # fenv_t, whose last member is MXCSR
        libm.fegetenv(environment)
        environment[7] = expected_mode = int(sys.argv[1], 16)
        libm.fesetenv(environment)

        def check_mode(progress):
            libm.fegetenv(environment)
            assert environment[7] & 0xFFC0 == expected_mode
            raise StopIteration

        with contextlib.suppress(StopIteration):
            lockstep.tv("hypercube", size=50, pairs=10**12, progress=check_mode)
        print(hashlib.sha256(lockstep.sample_gamma(0.001, size=10_000, seed=1)).hexdigest())
        print(hashlib.sha256(lockstep.sample_posterior(1000, seed=1)).hexdigest())
    """
    assert run_script(script, mxcsr) == run_script(script, "1f80")


def test_forked_workers_draw_different_numbers() -> None:
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    unseeded_stream, seeded_stream = lockstep.Stream(), lockstep.Stream(1)

    def draw_numbers() -> None:
        unseeded_values = [
            lockstep.tv(pairs=64, steps=2)["seed"],
            lockstep.sample_posterior(1)[0, 0],
            lockstep.sample_gamma(3).item(),
            unseeded_stream.gamma(3).item(),
        ]
        queue.put((unseeded_values, seeded_stream.gamma(3).item()))

    for _ in range(2):
        worker = context.Process(target=draw_numbers)
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    (first_values, first_seeded), (second_values, second_seeded) = queue.get(), queue.get()
    assert not set(first_values) & set(second_values)
    assert first_seeded == second_seeded == seeded_stream.gamma(3).item()
