import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from foveate import InputError
from foveate.nodes.database import schema
from foveate.nodes.database.errors import Busy
from foveate.nodes.database.reader import check
from foveate.nodes.database.store import Store

KILLS = int(os.environ.get("FOVEATE_TEST_KILLS", "6"))
OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")

LEARN_FOREVER = """
    store = Store(path, mode="create")
    store.claim_learning()
    while True:
        one, _ = store.add_object([view, view])
        print(one)
        other, _ = store.add_object([view])
        print(other)
        store.merge(other, one)
"""
FILL_THE_DISK = """
    store = Store(path, mode="create")
    store.claim_learning()
    stored = []
    try:
        while True:
            stored += [store.add_object([view])[0]]
    except NoRoom as error:
        print(error)
    assert stored
    store.mark_seen(stored, again=True)
    store.close()
    with Store(path, mode="create") as store:
        store.claim_learning()
        assert list(store.names()) == stored
        assert store.view(1).image.shape == view.image.shape
        free_some_space()
        store.add_object([view])
"""


@pytest.fixture(scope="session")
def own_mounts():
    """A command prefix under which a process can mount what only it sees."""
    if subprocess.run(f"{' '.join(OWN_MOUNTS)} true", shell=True, capture_output=True).returncode:
        pytest.skip("this system does not allow private mounts")
    return OWN_MOUNTS


def test_every_announced_id_survives_kills_at_random_moments(path, spawn):
    rng = random.Random(0)
    announced = []
    for _ in range(KILLS):
        learner = spawn(LEARN_FOREVER)
        announced.append(int(learner.stdout.readline()))
        time.sleep(rng.uniform(0, 0.03))
        learner.send_signal(signal.SIGKILL)
        announced += map(int, learner.stdout.read().split())
        learner.wait()
        with Store(path) as store:
            store.verify()
            assert set(announced) <= {*store.names(), *store.aliases()}
    assert len(set(announced)) == len(announced)


def test_a_kill_amid_a_half_written_file_is_rolled_back_by_a_reader(filled, spawn, files):
    before = files()
    writer = spawn("""
        store = Store(path, mode="write")
        with store.transaction():
            store.forget(1)
            for _ in range(2500):  # more than SQLite keeps in memory
                store.add_object([view])
            os.kill(os.getpid(), 9)
    """)
    assert writer.wait() == -signal.SIGKILL
    assert filled.read_bytes() != before[filled.name]
    with Store(filled) as store:
        assert store.get("tea").views == 1
    assert files() == before


def test_a_creation_that_was_cut_short_is_begun_again(path, view):
    journal = path.with_name(f"{path.name}-journal")
    with closing(sqlite3.connect(path)) as creator:
        creator.executescript(f"""
            PRAGMA synchronous = OFF; BEGIN;
            PRAGMA application_id = {schema.APPLICATION_ID}; PRAGMA user_version = 1;
        """)
        undo = journal.read_bytes()
        creator.commit()
    journal.write_bytes(undo)  # as if the process had died just before deleting it
    check(path, may_create=True)
    with Store(path, mode="create") as store:
        assert store.add_object([view()])[0] == 1


def test_a_full_disk_stops_writes_and_damages_nothing(spawn, own_mounts):
    prepare = """
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", path.parent], check=True)
    path.with_name("ballast").write_bytes(bytes(400_000))
    free_some_space = path.with_name("ballast").unlink
    """
    learner = spawn(prepare + FILL_THE_DISK, under=own_mounts)
    assert "is full" in learner.stdout.read()
    assert learner.wait() == 0


def test_a_file_size_quota_stops_writes_and_damages_nothing(spawn):
    prepare = """
    from resource import *
    setrlimit(RLIMIT_FSIZE, (400_000, RLIM_INFINITY))
    free_some_space = lambda: setrlimit(RLIMIT_FSIZE, (RLIM_INFINITY, RLIM_INFINITY))
    """
    learner = spawn(prepare + FILL_THE_DISK)
    assert "The disk" in learner.stdout.read()
    assert learner.wait() == 0


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_a_read_only_folder_can_be_read_and_refuses_learning(path, spawn, own_mounts, version):
    shutil.copy(Path(__file__).with_name("formats") / f"{version}.database", path)
    code = """
        subprocess.run(["mount", "--bind", "-o", "ro", path.parent, path.parent], check=True)
        with Store(path) as store:
            print(len(list(store.scan())))
        try:
            check(path, may_create=True)
        except ValueError as error:
            print(error)
    """
    count, refusal = spawn(code, under=own_mounts).stdout.read().splitlines()
    assert count == "3"
    assert "read-only" in refusal


def test_a_second_learner_is_refused_until_the_first_is_dead(filled, spawn):
    first = spawn(
        "store = Store(path, mode='write'); store.claim_learning(); print(); time.sleep(99)"
    )
    first.stdout.readline()
    link = filled.parents[1] / "link.db"
    link.symlink_to(filled)
    with Store(link, mode="write") as second:
        with pytest.raises(InputError, match="already learning"):
            second.claim_learning()
        first.kill()
        first.wait()
        second.claim_learning()


def test_edits_by_another_process_are_noticed_once_and_own_ones_are_not(filled, spawn, view):
    with Store(filled, mode="write") as learner:
        learner.claim_learning()
        learner.add_object([view()])
        assert not learner.changed()
        assert spawn("Store(path, mode='write').rename(2, 'jam')").wait() == 0
        assert learner.changed()
        assert not learner.changed()
        assert learner.names()[2] == "jam"


def test_objects_can_be_edited_and_read_beside_a_learner(filled, spawn):
    learner = spawn("""
        store = Store(path, mode="write")
        store.claim_learning()
        while True:
            print(store.add_object([view])[0])
            time.sleep(0.01)
    """)
    for _ in range(15):
        object_id = int(learner.stdout.readline())
        with Store(filled, mode="write") as store:
            store.rename(object_id, f"thing {object_id}")
            assert store.resolve(f"thing {object_id}") == object_id


def test_a_learner_gives_up_on_a_held_file_and_can_still_read(filled, view):
    with Store(filled, mode="write") as learner, Store(filled, mode="write") as other:
        learner.claim_learning()
        with other.transaction():
            other.forget(1)
            with pytest.raises(Busy):
                learner.add_object([view()])
            learner.mark_seen([2], again=True)
            assert learner.view(1).taught
        assert learner.add_object([view()])[0] == 4


def test_a_learner_killed_inside_a_commit_does_not_stop_another(filled, spawn, view):
    with Store(filled, mode="write") as hall:
        hall.claim_learning("hall")
        code = """
            store = Store(path, mode="write")
            store.claim_learning("door")
            print(store.add_object([view])[0])
            store.sql.rows("PRAGMA cache_size = 1")
            store.sql.rows("PRAGMA cache_spill = 1")
            with store.transaction():
                for _ in range(20):
                    store.add_object([view])
                os.kill(os.getpid(), 9)
        """
        assert spawn(code).communicate()[0] == "4\n"
        assert hall.changed()
        assert hall.add_object([view(9)])[0] == 5
        assert list(hall.names()) == [1, 2, 3, 4, 5]
