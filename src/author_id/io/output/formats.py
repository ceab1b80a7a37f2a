from author_id.io.output.writing import write_csv


class OutputFormat:
    write_tables = staticmethod(write_csv)
