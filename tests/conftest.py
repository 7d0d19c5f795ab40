import pytest
import stand_in
from hypothesis import HealthCheck, settings

from minigan.backend import choose_device

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[
        HealthCheck.too_slow,
        HealthCheck.differing_executors,
        HealthCheck.function_scoped_fixture,
    ],
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=500)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        try:
            choose_device("gpu")
        except ValueError as reason:
            pytest.skip(str(reason))


@pytest.fixture(params=["cpu", "stand-in", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request, monkeypatch):
    """A test that takes this runs on the CPU, on a strict imitation of a GPU, and on a real one."""
    if request.param == "stand-in":
        monkeypatch.setattr("minigan.backend.devices.gpu", lambda: stand_in.BACKEND)
        return "gpu"
    return request.param
