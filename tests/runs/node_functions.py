"""Node functions in a module of their own, whose code a cache key covers in full."""

import os

from author_id.utils.parallel import get_cpu_count


def describe_worker(table):
    return {"cores": get_cpu_count(), "process": os.getpid()}


def return_input(value):
    return value
