import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.needs import need

CHECKOUT = Path(__file__).parent.parent

os.environ["TRILATCH_OFFLINE"] = "1"  # no test may reach the makers' addresses

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = CHECKOUT.parent / "shared" / "data"
    need(folder.is_dir(), "needs the research data sets in ../shared/data, which can't be redistributed")
    return folder


@pytest.fixture(scope="session")
def backbone_folder():
    """The makers' files, under their original names."""
    folder = Path(os.environ.get("TRILATCH_BACKBONES", CHECKOUT / "build" / "backbones"))
    need(folder.is_dir(), "needs the pretrained networks: run `make backbones`")
    return folder
