import pytest
from hypothesis import HealthCheck, settings

from minigan.backend import choose_device

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=500)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        try:
            choose_device("gpu")
        except ValueError as reason:
            pytest.skip(str(reason))


@pytest.fixture(scope="session", params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    """A test that takes this runs on the CPU, and on the GPU too where there is one."""
    return request.param
