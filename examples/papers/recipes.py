"""What an experiment is made of: its rows, the lengths that suit its corpus, and how it trains."""

from typing import NamedTuple


class Row(NamedTuple):
    """One model. `config` overrides its preset."""

    name: str
    preset: str
    config: dict = {}
    self_critical: bool = False

    def with_rl(self):
        return self._replace(name=f"{self.name}-rl", self_critical=True)


def iterative(passes, coverage=False):
    """The pointer-generator with the gate and the GRU."""
    base = "pointer-generator-coverage" if coverage else "pointer-generator"
    return Row(f"{base}-k{passes}", "ias", {"num_iterations": passes, "use_coverage": coverage})


class Corpus(NamedTuple):
    source_tokens: int
    summary_tokens: int
    search: dict


# The IAS paper gives neither lengths nor a search, so these follow See et al., whose model it builds on.
NEWS = Corpus(400, 100, {"num_beams": 4, "min_new_tokens": 35})
HEADLINES = Corpus(100, 32, {"num_beams": 4})
REVIEWS = Corpus(128, 16, {"num_beams": 1})


class Recipe(NamedTuple):
    epochs: int
    batch_size: int
    learning_rate: float
    optimizer: str = "adamw_torch_fused"  # with no weight decay, which is Adam
    decays: bool = False  # whether the rate falls to zero over the second half
    config: dict = {}  # for every row
    validates: bool = False  # whether to check each epoch, and keep that of the lowest validation loss


IAS_PAPER = Recipe(epochs=13, batch_size=32, learning_rate=1e-3)  # See et al.'s epochs
COMPACT = Recipe(
    epochs=1,
    batch_size=64,
    learning_rate=4e-3,
    decays=True,
    config={"vocab_size": 16_000, "embedding_size": 128, "encoder_size": 128, "attention_size": 64},
)
SUMMA_PAPER = Recipe(epochs=15, batch_size=64, learning_rate=1e-3, optimizer="rmsprop", validates=True)

# Where the later stages start, as shares of a run, and lambda of Eq. 18. The paper gives none of them.
COVERAGE_START, RL_START, RL_WEIGHT = 0.6, 0.8, 0.97


def add_compact_option(parser):
    parser.add_argument(
        "--compact",
        dest="recipe",
        action="store_const",
        const=COMPACT,
        default=IAS_PAPER,
        help="small layers and a schedule for short runs, in place of the paper's",
    )
