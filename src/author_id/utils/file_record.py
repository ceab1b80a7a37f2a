from author_id.utils.files import record_input  # noqa: F401
