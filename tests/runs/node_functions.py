"""Node functions, apart from the tests because a node depends on the files its module reads."""

import os

from author_id.utils.parallel import get_cpu_count


def describe_worker(table):
    return {"cores": get_cpu_count(), "process": os.getpid()}


def return_input(value):
    return value


def count_rows(table, factors):
    return len(table) * int(factors["factor"].iloc[0])


def create_report(rows):
    return {"rows": rows}
