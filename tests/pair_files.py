"""Tables of pairs for the tests of training from files."""

import csv


def write_pairs(path, pairs, header=("Body", "Title"), delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *pairs])
    return path
