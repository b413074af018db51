import pytest

from hvacbench.config.data import DataSettings
from hvacbench.dataset import load_dataset


@pytest.fixture
def load(tmp_path):
    """Load text, or {name: text}, or a file that is there. The target is `kw` and the input `x` unless told."""

    def call(content, **settings):
        files = content if isinstance(content, dict) else {"log.csv": content} if isinstance(content, str) else {}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        given = {"path": list(files) or content, "target": "kw", "inputs": ["x"]} | settings
        dataset = load_dataset(DataSettings(**given).anchored(tmp_path))
        account = dataset.account
        assert account.read - sum(account.dropped.values()) == account.used == len(dataset.table)
        return dataset

    return call


@pytest.fixture
def found():
    """The message of a dataset's finding of this name, or an empty string."""
    return lambda dataset, name: " ".join(finding.message for finding in dataset.findings if finding.name == name)
