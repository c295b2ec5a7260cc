"""A CSV file that a benchmark adds its rows to one by one, so that it can be stopped and go on later."""

import csv
import resource
import time


def cpu():
    """Return the CPU seconds of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Ledger:
    """Its rows are dictionaries of strings, whether they were added now or read back."""

    def __init__(self, path, columns):
        self.path = path
        self.columns = columns.split()
        if not path.exists():
            path.write_text(",".join(self.columns) + "\n")
        self.rows = list(csv.DictReader(path.read_text().splitlines()))

    def where(self, **keys):
        return [row for row in self.rows if all(row[key] == str(value) for key, value in keys.items())]

    def add(self, **cells):
        row = dict.fromkeys(self.columns, "") | {key: str(value) for key, value in cells.items() if value is not None}
        self.rows.append(row)
        with self.path.open("a", newline="") as file:
            csv.DictWriter(file, self.columns, lineterminator="\n").writerow(row)
