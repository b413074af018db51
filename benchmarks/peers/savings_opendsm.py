"""OpenDSM's out-of-fold predictions: python savings_opendsm.py TABLE.csv OUT.csv

The table has time, eload, temp and fold, and for hourly data any calendar flags. Runs in OpenDSM's own environment.
"""

import logging
import sys
import time
import warnings

import pandas as pd
from opendsm import eemeter
from opendsm.common.metrics import BaselineMetrics
from opendsm.eemeter.models.hourly import model as hourly_model


def lenient_metrics(df, num_model_params):
    """OpenDSM 1.2.7 stops after fitting if an hour keeps no coefficient. This count affects no prediction."""
    return BaselineMetrics(df=df, num_model_params=max(num_model_params, 1))


def on_the_hour(table, training):
    """OpenDSM wants every hour's temperature, so a day's mean stands for each of its hours."""
    hours = pd.date_range(table.index[0].normalize(), table.index[-1].normalize() + pd.Timedelta(hours=23), freq="h")
    frame = table.drop(columns=["eload", "fold"]).rename(columns={"temp": "temperature"}).reindex(hours).ffill()
    return frame.assign(observed=table["eload"].where(training))


def predict_fold(table, training):
    frame = on_the_hour(table, training)
    if table.index.hour.nunique() == 24:
        flags = list(frame.columns.drop(["temperature", "observed"]))
        model = eemeter.HourlyModel(settings={"supplemental_time_series_columns": flags or None, "seed": 0})
        baseline, reporting = eemeter.HourlyBaselineData, eemeter.HourlyReportingData
    else:
        model, baseline, reporting = eemeter.DailyModel(), eemeter.DailyBaselineData, eemeter.DailyReportingData
    model.fit(baseline(frame, is_electricity_data=True), ignore_disqualification=True)
    unseen = reporting(frame.drop(columns="observed"), is_electricity_data=True)
    return model.predict(unseen, ignore_disqualification=True)["predicted"].reindex(table.index[~training])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    hourly_model.BaselineMetrics = lenient_metrics
    table = pd.read_csv(sys.argv[1], index_col="time", parse_dates=True).tz_localize("UTC")
    folds = []
    for fold in sorted(set(table["fold"])):
        start = time.process_time()
        predicted = predict_fold(table, (table["fold"] != fold).to_numpy())
        folds.append(predicted.to_frame().assign(seconds=time.process_time() - start))
    pd.concat(folds).sort_index().to_csv(sys.argv[2], index=False)
