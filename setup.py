from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="ias_hf",
    version="0.1.0",
    description="Iterative Abstractive Summarization: a small, fast summarizer for Hugging Face transformers",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["ias_hf", "ias_hf.*"]),
    package_data={"ias_hf": ["py.typed", "checkpoints/*/*"]},
    install_requires=[
        "accelerate>=1.10",
        "datasets>=4",
        "evaluate>=0.4.6",
        "filelock>=3.12",
        "markdown-it-py>=3",
        "nltk>=3.9.1",
        "numba>=0.61",
        "regex>=2024.4",
        "sacrebleu>=2.4",
        "openpyxl>=3.1",
        "pyarrow>=21",
        "pypdfium2>=4.30",
        "python-calamine>=0.5",
        "python-docx>=1.1",
        "safetensors>=0.6",
        "torch>=2.11",
        "tqdm>=4.66",
        "trafilatura>=2",
        "transformers>=5.24,<6",
        "XlsxWriter>=3.2",
    ],
    extras_require={
        "test": ["build", "hypothesis", "matplotlib", "mypy", "pytest", "rouge_score", "ruff", "scipy", "sumy"],
        "papers": ["matplotlib", "sumy"],
        "benchmark": ["ctranslate2", "rouge_score"],
    },
    entry_points={"console_scripts": ["ias = ias_hf.cli:main"]},
)
