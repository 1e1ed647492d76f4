"""Table III of the IAS paper: F1 on Gigaword, and the same model's recall on DUC-2004.

    python examples/papers/ias_table_3.py runs/gigaword --train-files TRAIN --test-files TEST --duc-file DUC

DUC is a table with a `document` and a list of `summaries` in each row. Both corpora need a licence.
"""

from experiment import Experiment
from options import make_parser
from recipes import HEADLINES, add_compact_option, iterative
from reports import COSTS, KINDS, costs, print_table, score, with_intervals

from ias_hf.data import open_table, read_pairs
from ias_hf.evaluation import lead_of_matching_length

ROWS = [iterative(3), iterative(3).with_rl()]
DUC_BYTES = 75  # recall would otherwise reward length


def cut_for_duc(text):
    return text.encode()[:DUC_BYTES].decode(errors="ignore")


def main():
    parser = make_parser(__doc__)
    add_compact_option(parser)
    parser.add_argument("--duc-file", required=True)
    options = parser.parse_args()
    duc, _ = read_pairs(open_table(options.duc_file))
    experiment = Experiment(options, HEADLINES, options.recipe)
    summaries = experiment.run(ROWS)

    lead = lead_of_matching_length([pair.text for pair in experiment.test], [pair.summary for pair in experiment.train])
    spent = {"lead": ["", ""]} | {row.name: costs(experiment.record(row)) for row in ROWS}
    scores = score({"lead": lead} | summaries, experiment.test)
    print_table(
        [f"Gigaword, F1, {len(experiment.test):,} texts", *KINDS.values(), *COSTS],
        ([f"`{name}`", *with_intervals(each), *spent[name]] for name, each in scores.items()),
    )

    summaries = {"lead": [pair.text for pair in duc]} | {row.name: experiment.summaries(row, duc) for row in ROWS}
    scores = score({name: list(map(cut_for_duc, each)) for name, each in summaries.items()}, duc, measure="recall")
    print_table(
        [f"DUC-2004, recall, {len(duc):,} texts", *KINDS.values()],
        ([f"`{name}`", *with_intervals(each)] for name, each in scores.items()),
    )


if __name__ == "__main__":
    main()
