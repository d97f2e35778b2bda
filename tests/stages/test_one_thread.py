from contextlib import ExitStack

import numpy  # noqa: F401 (loads the library that is limited)
from threadpoolctl import threadpool_info, threadpool_limits

from embedflow.stages.one_thread import one_thread


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_outlasts_the_stage_that_set_it():
    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        before = blas_threads()
        first.enter_context(one_thread())
        second.enter_context(one_thread())
        first.close()
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == before
