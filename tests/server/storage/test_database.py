"""Opening the database, and faults of its file or disk."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from crazy_eights.server.storage.database import DATABASE_NAME
from crazy_eights.util.errors import DirectoryInUseError, UserError
from tests.support.server_process import build_serve_command

UNSHARE_COMMAND = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture(scope="module")
def build_mount_launcher():
    if not shutil.which("unshare") or subprocess.run([*UNSHARE_COMMAND, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    return lambda script, *paths: [*UNSHARE_COMMAND, "sh", "-ec", script, *map(str, paths)]


@pytest.fixture
def database_path(create_harness, data_directory):
    harness = create_harness(data_directory)
    for number in range(20):
        harness.create_table(harness.connect_player(), table=f"t{number}", house=["steady"])
    harness.close()
    return data_directory / DATABASE_NAME


def build_sql_mutation(statement):
    def execute_statement(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(statement)

    return execute_statement


@pytest.mark.parametrize(
    ("corrupt_file", "cause"),
    [
        (lambda path: path.write_text("my notes\n" * 99), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:1024].ljust(10**5, b"x")), "is damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b"TABLE", b"\xffABLE")),
            "is damaged",
        ),
        (build_sql_mutation("INSERT INTO journal (moves) VALUES (x'c1')"), "is damaged"),
        (build_sql_mutation("DROP TABLE bans"), "is damaged"),
        (build_sql_mutation("PRAGMA user_version = 2"), "from a newer release"),
        (build_sql_mutation("PRAGMA application_id = 7"), "another program's database"),
    ],
)
def test_open_with_unusable_database_names_cause_and_changes_nothing(
    create_harness, database_path, corrupt_file, cause
):
    corrupt_file(database_path)
    initial_bytes = database_path.read_bytes()
    with pytest.raises(UserError, match=cause) as error:
        create_harness(database_path.parent)
    assert str(database_path) in str(error.value)
    assert database_path.read_bytes() == initial_bytes


def test_open_with_directory_in_use_by_same_process_is_refused(create_harness, data_directory):
    harness = create_harness(data_directory)
    with pytest.raises(DirectoryInUseError):
        create_harness(data_directory)
    assert harness.create_table(harness.connect_player(), house=["steady"])


def test_open_with_file_as_data_directory_is_refused(create_harness, data_directory):
    data_directory.write_text("mine")
    with pytest.raises(UserError, match="is a file"):
        create_harness(data_directory)


@pytest.mark.skipif(sys.platform == "win32", reason="modes")
@pytest.mark.parametrize("is_shared", [False, True])
def test_open_makes_files_private_but_keeps_mode_of_shared_directory(
    create_harness, database_path, is_shared
):
    data_directory = database_path.parent
    data_directory.chmod(0o755)
    database_path.chmod(0o644)
    if is_shared:
        (data_directory / "notes").touch()
    create_harness(data_directory)
    paths = data_directory.glob(f"{DATABASE_NAME}*")
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o600}
    assert data_directory.stat().st_mode & 0o777 == (0o755 if is_shared else 0o700)


def test_open_enables_synchronous_checkpoints(harness):
    """Otherwise a power failure could corrupt the database, not only lose its last second."""
    assert harness.query_column("PRAGMA synchronous") != [0]


def test_open_with_read_only_directory_reports_it(build_mount_launcher, database_path):
    data_directory = database_path.parent
    launcher = build_mount_launcher('mount --bind -o ro "$0" "$0"; exec "$@"', data_directory)
    result = subprocess.run(
        [*launcher, *build_serve_command(data_directory)], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert "read-only" in result.stderr


def test_full_disk_sends_bye_and_restart_resumes_from_last_announced_move(
    build_mount_launcher, start_server_process, data_directory, tmp_path
):
    data_directory.mkdir()
    script = 'mount -t tmpfs -o size=200k disk "$0"; kept=$1; shift; "$@" || cp -r "$0" "$kept"'
    server = start_server_process(
        launcher=build_mount_launcher(script, data_directory, tmp_path / "kept")
    )
    ada = server.connect_player()
    bye = ada.play_until(ada.start_solo_game(games=0), message_type="bye")
    assert "cannot save to its disk" in bye["reason"] and bye["retry"]
    assert "is full" in server.wait_for_log("error failed")
    server.wait_for_exit()
    shutil.copytree(tmp_path / "kept", data_directory, dirs_exist_ok=True)
    last_turn = ada.messages[-2]
    resumed_turn = start_server_process().connect_player(resume=ada.token).receive_until("turn")
    assert (resumed_turn["turn"], resumed_turn["view"]) == (last_turn["turn"], last_turn["view"])
