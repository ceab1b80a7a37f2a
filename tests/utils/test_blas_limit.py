from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController, threadpool_limits

from author_id.utils.parallel import limit_blas_threads


def get_blas_limits():
    return {each["num_threads"] for each in ThreadpoolController().select(user_api="blas").info()}


def test_limit_holds_in_worker_thread_after_main_thread_has_set_one():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as executor:
        with limit_blas_threads():
            import scipy.linalg  # noqa: F401
        assert executor.submit(limit_blas_threads()(get_blas_limits)).result() == {1}
        assert 1 not in get_blas_limits()
