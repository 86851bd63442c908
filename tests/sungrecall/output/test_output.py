import errno
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.errors import InputError
from sungrecall.output import Output
from tests.folders import contents, fill

NAMES = ["a.csv", "b.csv", "more/c.csv"]


def publish(folder, files, *, command="batch", looks_ours=False, retire=(), inputs=()):
    with Output(folder, command, lambda path: looks_ours, inputs=inputs) as output:
        for name, content in files.items():
            output.write(name, content)
        for name in retire:
            output.retire(name)
        return output.publish()


def test_our_own_output_is_replaced_without_a_word_even_after_a_move(tmp_path, capsys):
    publish(tmp_path / "here", {"a.csv": b"1", "b.csv": b"1"})
    (tmp_path / "here").rename(tmp_path / "there")
    publish(tmp_path / "there", {"a.csv": b"2"}, retire=["b.csv"])
    assert (contents(tmp_path / "there"), capsys.readouterr().err) == ({"a.csv": b"2"}, "")


def test_another_command_s_output_is_not_ours(tmp_path):
    publish(tmp_path, {"a.csv": b"1"}, command="export")
    with pytest.raises(InputError, match=r"a\.csv is not a file that `sungrecall batch` wrote"):
        publish(tmp_path, {"b.csv": b"2", "a.csv": b"2"})
    assert contents(tmp_path) == {"a.csv": b"1"}


def test_an_input_is_neither_replaced_nor_retired(tmp_path):
    publish(tmp_path, {"a.csv": b"1"})
    with pytest.raises(InputError, match="is an input"):
        publish(tmp_path, {"a.csv": b"2"}, inputs=[tmp_path / "a.csv"])
    publish(tmp_path, {}, retire=["a.csv"], inputs=[tmp_path / "a.csv"])
    assert contents(tmp_path) == {"a.csv": b"1"}


def test_a_placeholder_is_replaced_and_stays_private(tmp_path):
    (tmp_path / "a.csv").touch(mode=0o600)
    assert publish(tmp_path, {"a.csv": b"1"}) == []
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


def test_nothing_is_written_through_a_link_or_over_a_folder(tmp_path):
    out = fill(tmp_path / "out", {"folder.csv/mine": b"mine"})
    (out / "link.csv").symlink_to(fill(tmp_path, {"far.csv": b"mine"}) / "far.csv")
    with pytest.raises(InputError, match=r"folder\.csv is not a file"):
        publish(out, {"folder.csv": b"1"}, looks_ours=True)
    assert publish(out, {"link.csv": b"1"}, looks_ours=True, retire=["../far.csv"]) == ["link.csv"]
    assert (tmp_path / "far.csv").read_bytes() == b"mine"


def test_a_table_that_is_open_in_excel_stops_all_the_others(tmp_path, monkeypatch):
    publish(tmp_path, dict.fromkeys(NAMES, b"old"))
    before, replace = contents(fill(tmp_path, {"a.csv": b"edited"})), Path.replace

    def as_on_windows(source, destination):
        if source.name == "c.csv":
            raise PermissionError(errno.EACCES, "In use by another process", str(destination))
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(PermissionError) as failure:
        publish(tmp_path, dict.fromkeys(NAMES, b"new"))
    assert (failure.value.filename, contents(tmp_path)) == (str(tmp_path / "more/c.csv"), before)


def test_a_stop_in_the_middle_of_a_file_changes_nothing(tmp_path):
    publish(tmp_path, {"a.csv": b"old"})
    with suppress(KeyboardInterrupt), Output(tmp_path, "batch", bool) as output:
        output.write("b.csv", b"new")
        with output.open("a.csv") as file:
            file.write(b"new" * 100_000)
            raise KeyboardInterrupt
    assert contents(tmp_path) == {"a.csv": b"old"}


def test_the_drafts_of_a_killed_run_are_cleared_by_the_next(tmp_path):
    Output(tmp_path, "export", bool).write("audio/000001.wav", b"a voice")
    assert list(contents(tmp_path).values()) == [b"a voice"]
    with Output(tmp_path, "export", bool).alone(["audio"]):
        assert contents(tmp_path) == {}


def test_runs_side_by_side_and_a_cut_ledger_keep_the_record(tmp_path):
    with Output(tmp_path, "batch", bool) as slow:
        slow.write("a.csv", b"1")
        publish(tmp_path, {"b.csv": b"1"})
        with (tmp_path / ".sungrecall-written").open("ab") as ledger:
            ledger.write(b'\n["batch", "c.c')
        slow.publish()
    assert publish(tmp_path, {"a.csv": b"2", "b.csv": b"2"}) == []


@given(st.lists(st.tuples(st.sampled_from(["user", "write", "retire"]), st.sampled_from(NAMES), st.booleans())))
def test_whatever_a_user_saved_last_under_a_name_survives(steps):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number, (action, name, looks_ours) in enumerate(steps):
            if action == "user":
                fill(folder, {name: b"user %d" % number})
                continue
            users = {content for content in contents(folder).values() if content.startswith(b"user")}
            with suppress(InputError):
                files = {name: b"ours %d" % number} if action == "write" else {}
                publish(folder, files, looks_ours=looks_ours, retire=[] if files else [name])
                assert files.items() <= contents(folder).items()
            after = contents(folder)
            assert users <= set(after.values())
            assert all(content.startswith(b"user") for file, content in after.items() if file not in NAMES)


def test_a_write_protected_file_is_kept(tmp_path):
    publish(tmp_path, {"a.csv": b"frozen"})
    (tmp_path / "a.csv").chmod(0o444)
    for content in (b"1", b"2"):
        publish(tmp_path, {"a.csv": content})
    assert contents(tmp_path) == {"a.csv": b"2", "set-aside-1/a.csv": b"frozen"}
