"""Markdown tables and plots of finished rows."""

from matplotlib.figure import Figure

from ias_hf.evaluation import ROUGE_NAMES, bootstrap_interval, format_table, paired_bootstrap, rouge_per_pair

KINDS = {kind: ROUGE_NAMES[kind] for kind in ("rouge1", "rouge2", "rougeLsum")}
COSTS = ("Parameters", "Minutes")


def score(summaries, pairs, measure="f1"):
    """Each system's ROUGE on every pair, in percent."""
    references = [pair.references for pair in pairs]
    per_pair = {
        name: rouge_per_pair(each, references, kinds=KINDS, measure=measure) for name, each in summaries.items()
    }
    return {name: {kind: 100 * each[kind] for kind in KINDS} for name, each in per_pair.items()}


def with_intervals(scores):
    """Each mean, and half the width of its 95% interval."""
    return [f"{mean:.2f} ± {(high - low) / 2:.2f}" for mean, low, high in map(bootstrap_interval, scores.values())]


def differences(scores, baseline):
    """Each mean difference, and the ends of its 95% paired interval."""
    intervals = (paired_bootstrap(scores[kind], baseline[kind]).difference for kind in KINDS)
    return [f"{mean:+.2f} ({low:+.2f} to {high:+.2f})" for mean, low, high in intervals]


def costs(record):
    """The size of a row, and the processor time that it trained for."""
    minutes = sum(line.get("seconds", 0) for line in record["log"]) / 60
    return [f"{record['parameters'] / 1e6:.1f}M", f"{minutes:.0f}" + ("" if record["device"] == "cpu" else ", GPU")]


def print_table(columns, rows):
    print("\n" + format_table(rows, columns, markdown=True))


def print_differences(scores, comparisons):
    rows = ([f"`{name}` minus `{other}`", *differences(scores[name], scores[other])] for name, other in comparisons)
    print_table(["Difference", *KINDS.values()], rows)


def curve(record, name):
    """The steps at which a row logged that value, and the values."""
    return list(zip(*((line["step"], line[name]) for line in record["log"] if name in line), strict=True))


def new_plots(*labels):
    """A figure with a plot for each pair of axis labels."""
    figure = Figure(figsize=(1.5 + 4.5 * len(labels), 3.6), layout="constrained")
    plots = figure.subplots(1, len(labels), squeeze=False)[0]
    for plot, (across, up) in zip(plots, labels, strict=True):
        plot.set(xlabel=across, ylabel=up)
        plot.grid(alpha=0.3)
    return figure, plots
