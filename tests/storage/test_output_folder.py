import json
import sys
from pathlib import Path

import pytest

from hvacbench import InputError
from hvacbench.storage.file_list import FILE_LIST
from hvacbench.storage.output_folder import default_folder, finish_publishing, publishing


def publish(folder, **files):
    with publishing(folder) as staging:
        for name, text in files.items():
            (staging / name).write_text(text, encoding="utf-8")


def contents(folder):
    return {p.name: p.read_text(encoding="utf-8") for p in folder.iterdir() if p.is_file() and p.name != FILE_LIST}


def test_only_our_own_files_are_replaced_or_removed(tmp_path):
    (tmp_path / "notes").write_text("mine", encoding="utf-8")
    publish(tmp_path, a="1", b="1")
    publish(tmp_path, a="2")
    with pytest.raises(InputError, match="did not write this"):
        publish(tmp_path, a="3", notes="theirs")
    assert contents(tmp_path) == {"notes": "mine", "a": "2"}


def test_a_file_list_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "thesis").write_text("mine", encoding="utf-8")
    publish(tmp_path / "out", a="1")
    (tmp_path / "out" / FILE_LIST).write_text(
        json.dumps(["a", "../thesis", str(tmp_path / "thesis")]), encoding="utf-8"
    )
    publish(tmp_path / "out", a="2")
    assert contents(tmp_path) == {"thesis": "mine"}


def test_a_full_disk_leaves_the_earlier_results(tmp_path):
    publish(tmp_path, a="1")
    with pytest.raises(InputError, match="No space left"), publishing(tmp_path) as staging:
        (staging / "a").write_text("2", encoding="utf-8")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {"a": "1"}


@pytest.mark.parametrize("moves", range(1, 5))
def test_a_kill_while_publishing_is_completed_by_the_next_reader(tmp_path, monkeypatch, moves):
    publish(tmp_path, a="1", b="1", c="1")
    replace, allowed = Path.replace, iter(range(moves))

    def replace_until_killed(source, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_killed)
        publish(tmp_path, a="2", b="2")
    finish_publishing(tmp_path)
    assert contents(tmp_path) == {"a": "2", "b": "2"}


def test_a_file_that_is_held_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    replace, refusals = Path.replace, iter([True, True, False] * 9)

    def replace_while_scanned(source, target):
        if next(refusals):
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_while_scanned)
    publish(tmp_path, a="1")
    assert contents(tmp_path) == {"a": "1"}


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace an open file")
def test_finished_results_wait_for_a_file_that_is_open(tmp_path):
    publish(tmp_path, a="1", b="1")
    with (tmp_path / "b").open("rb"), pytest.raises(InputError, match="finished results wait in"):
        publish(tmp_path, a="2", b="2")
    finish_publishing(tmp_path)
    assert contents(tmp_path) == {"a": "2", "b": "2"}


def test_a_second_writer_is_turned_away(tmp_path):
    with publishing(tmp_path), pytest.raises(InputError, match="another hvacbench is writing"):
        publish(tmp_path, a="2")


@pytest.mark.parametrize(("name", "folder"), [("../up", "_up"), ("a:b", "a_b"), ("con", "_con"), ("冷站", "冷站")])
def test_a_name_is_one_safe_folder(name, folder):
    assert default_folder(name) == Path("results", folder)
