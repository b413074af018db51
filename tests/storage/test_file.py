import io
import json
import pickle
import re
import zipfile
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench import InputError
from hvacbench.storage.model_file import FORMAT, INDEX, KINDS, TREE

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "saved"
STORED = sorted(FIXTURES.glob("format-*/*.model"))
NETWORK = FIXTURES / "format-1" / "ann.model"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(tmp_path, changes, source=NETWORK, signed=True, version=FORMAT):
    """The file zipped again with some members changed, and with checksums to match if `signed`."""
    members = members_of(source) | changes
    index = json.loads(members.pop(INDEX)) | {"format": version}
    if signed:
        index["sha256"] = {name: sha256(content).hexdigest() for name, content in members.items()}
    with zipfile.ZipFile(tmp_path / "changed.model", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {INDEX: json.dumps(index), **members}.items():
            archive.writestr(name, content)
    return tmp_path / "changed.model"


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_file_still_gives_its_predictions(path):
    found, expected = hvacbench.predict(path, path.parent / "rows.csv"), pd.read_csv(path.with_suffix(".csv"))
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-9)
    assert hvacbench.update(path, path.parent / "rows.csv").trial.rmse_after > 0


def test_every_format_and_every_kind_has_a_stored_file():
    assert {path.parent.name for path in STORED} == {f"format-{number + 1}" for number in range(FORMAT)}
    tags = {tag for path in STORED for tag in re.findall(r'"type": "(.*?)"', members_of(path)[TREE].decode())}
    assert tags == {*KINDS, "array"}


def test_saving_an_opened_model_changes_nothing(tmp_path):
    hvacbench.load_model(NETWORK).save(tmp_path / "first")
    hvacbench.load_model(tmp_path / "first").save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match=r"changed.model: written by a newer hvacbench.*Upgrade"):
        hvacbench.load_model(rewritten(tmp_path, {TREE: b"anything"}, signed=False, version=FORMAT + 1))


def test_no_changed_byte_or_cut_changes_the_model_unnoticed(tmp_path):
    whole, rng, path = NETWORK.read_bytes(), np.random.default_rng(0), tmp_path / "damaged"
    hvacbench.load_model(NETWORK).save(tmp_path / "sound")
    refused = 0
    for at in rng.integers(len(whole), size=150):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                hvacbench.load_model(path).save(tmp_path / "again")
            except InputError as error:
                assert re.search("damaged|not a saved model", str(error))
                refused += 1
            else:
                assert (tmp_path / "again").read_bytes() == (tmp_path / "sound").read_bytes()
    assert refused > 250


def test_an_edit_fails_its_checksum(tmp_path):
    with pytest.raises(InputError, match="does not match its checksum"):
        hvacbench.load_model(rewritten(tmp_path, {"predictor/output_weights.npy": npy(np.ones(15))}, signed=False))


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps({"a": 1}), npy(np.ones(3))])
def test_another_file_is_not_a_model(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="not a saved model"):
        hvacbench.load_model(tmp_path / "other")


@pytest.mark.parametrize("name", ["absent", ""])
def test_a_missing_file_or_a_folder_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot read this model"):
        hvacbench.load_model(tmp_path / name)


def huge_shape():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


def with_predictor(tree):
    return json.dumps(json.loads(members_of(NETWORK)[TREE]) | {"predictor": tree}).encode()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("predictor/output_weights.npy", lambda: npy(np.ones(14)), "shape"),
        ("predictor/output_weights.npy", lambda: npy(np.full(15, np.nan)), "finite"),
        ("predictor/output_weights.npy", lambda: npy(np.array([{}] * 15)), "plain numbers"),
        ("predictor/output_weights.npy", huge_shape, "size that it declares"),
        ("predictor/output_weights.npy", lambda: bytes(40_000_000), "would unpack to 40 MB"),
        ("support/lower.npy", lambda: npy(np.ones(2)), "shape"),
        (TREE, lambda: with_predictor({"type": "collections.Counter", "fields": {}}), "unknown type"),
        (TREE, lambda: with_predictor(json.loads("[" * 30 + "]" * 30)), "nested deeper"),
        (TREE, lambda: with_predictor(None), "AttributeError"),
        (TREE, lambda: b"[" * 100_000, "RecursionError"),
    ],
)
def test_a_malformed_part_is_refused_even_with_the_right_checksum(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"damaged.*{cause}"):
        hvacbench.load_model(rewritten(tmp_path, {name: content()}))


def test_a_tree_that_loops_is_refused(tmp_path):
    source = FIXTURES / "format-1" / "cart.model"
    children = np.load(source)["predictor/children"]
    with pytest.raises(InputError, match="later nodes"):
        hvacbench.load_model(rewritten(tmp_path, {"predictor/children.npy": npy(0 * children)}, source))
