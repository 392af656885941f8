"""The terminal of the Docker back end. The stories mostly wait, so they are played side by side."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sandbox.stories import STORIES, play


@pytest.fixture(scope="module")
def played(docker):
    with ThreadPoolExecutor(4) as pool:
        return {name: pool.submit(play, docker, story) for name, story in STORIES.items()}


@pytest.mark.parametrize("name", STORIES)
def test_story(played, name):
    played[name].result()
