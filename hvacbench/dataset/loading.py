"""The steps from settings to a dataset, in order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hvacbench.config.data import DataSettings
from hvacbench.dataset.table import Account, Dataset, InputCoding
from hvacbench.errors import InputError, suggest


def load_dataset(settings: DataSettings, extra: Sequence[str] = ()) -> Dataset:
    path = Path(settings.paths[0])
    if not path.is_file():
        raise InputError(f"data.path: no file {path}.")
    frame = pd.read_excel(path, settings.sheet or 0) if path.suffix == ".xlsx" else pd.read_csv(path)
    group = [settings.group] if settings.group else []
    names = list(dict.fromkeys([*settings.time_columns, *group, *settings.inputs, settings.target, *extra]))
    for name in names:
        if name not in frame:
            raise InputError(f'data.inputs: no column "{name}" in {path.name}. {suggest(name, frame.columns)}')
    table, time = frame[names].dropna(), None
    if settings.time_columns:
        time = pd.to_datetime(table[settings.time_columns[0]]).sort_values(kind="stable")
        if group:
            time = time.iloc[pd.factorize(table[group[0]])[0][table.index.get_indexer(time.index)].argsort(kind="stable")]
        table = table.loc[time.index].assign(**{str(time.name): time.dt.month if time.name in settings.inputs else time})
        time = time.reset_index(drop=True)
    table = table.reset_index(drop=True)
    levels = {name: tuple(sorted(table[name].unique())) for name in settings.inputs if table[name].dtype == "str"}
    if "source" in frame and (frame["source"] == "simulated").all():
        settings = settings.model_copy(update={"simulated": True})
    account = Account(len(frame), {"missing value": len(frame) - len(table)}, len(table))
    groups = table[group[0]] if group else None
    coding = InputCoding(settings.inputs, levels)
    return Dataset(settings, table, coding, time, groups, dict(settings.units), account, (), path.name)


def append_rows(train: Dataset, test: Dataset) -> Dataset:
    def stacked(first: pd.Series | None, second: pd.Series | None) -> pd.Series | None:
        return None if first is None else pd.concat([first, second], ignore_index=True)

    table = pd.concat([train.table, test.table], ignore_index=True)
    read = train.account.read + test.account.read
    account = Account(read, {"missing value": read - len(table)}, len(table))
    time, groups = stacked(train.time, test.time), stacked(train.groups, test.groups)
    return replace(train, table=table, time=time, groups=groups, account=account)
