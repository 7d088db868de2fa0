"""Run accuracy studies and print their tables. Finished runs are reused."""

import argparse

from benchmarks.tables import print_table
from experiments import papers, precision, refiner

STUDIES = {
    "fmd": papers.fmd,
    "refiner": refiner.rows,
    "training-precision": precision.training,
    "fitting-precision": precision.fitting,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
    parser.add_argument("names", nargs="+", choices=STUDIES)
    tables = [(STUDIES[name], list(STUDIES[name]())) for name in parser.parse_args().names]
    for study, rows in tables:  # At the end, clear of the runs' logs.
        print(f"\n### {study.__doc__}\n")
        print_table(rows)
