"""Who may join a service as a worker."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from clients import as_another_user, only_as_root
from support import asprl, start, until

from asprl.abstraction_service.server.admission import worker_secret
from asprl.errors import AsprlError
from asprl.files import state_folder
from asprl.wire.keys import read_key


@contextmanager
def running(process):
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


def worker_at(service, *options, **variables):
    return running(start("serve", "worker", "--connect", service.endpoint, *options, env=os.environ | variables))


def complaint(worker):
    return next(line for line in worker.stderr if line.startswith("Cannot join"))


def test_without_keys_a_worker_needs_the_owners_secret(serve):
    service = serve("abstraction", "--workers", 0)
    elsewhere = str(Path("elsewhere").absolute())
    with worker_at(service, XDG_STATE_HOME=elsewhere) as stranger:
        assert "only its owner's workers" in complaint(stranger)
        assert service.ping().workers == 0
    secret = state_folder() / "worker-secret"
    assert secret.stat().st_mode & 0o077 == 0
    with worker_at(service), worker_at(service, XDG_STATE_HOME=elsewhere, ASPRL_WORKER_SECRET=secret.read_text()):
        until(lambda: service.ping().workers == 2)
    until(lambda: service.ping().workers == 0)
    secret.unlink()
    with worker_at(service):
        until(lambda: service.ping().workers == 1)


@only_as_root
def test_another_user_may_query_but_not_work(serve):
    service = serve("abstraction", "--workers", 0)
    code = "print(Connection(endpoint).ping().service, flush=True); Worker(endpoint, None).run()"
    with running(as_another_user(code, service.endpoint)) as stranger:
        assert stranger.stdout.readline() == "abstraction\n"
        assert "only its owner's workers" in complaint(stranger)
        assert service.ping().workers == 0
        Path(f"/tmp/asprl-{stranger.uids().effective}-worker-secret").unlink()


def test_a_secret_that_others_can_read_is_refused():
    assert worker_secret() == worker_secret()
    (state_folder() / "worker-secret").chmod(0o644)
    with pytest.raises(AsprlError, match="chmod 600"):
        worker_secret()


def test_only_keys_made_for_workers_and_keys_without_a_stated_right_may_work(serve):
    asprl("keys", "keys", "ada", "--worker", "box")
    service = serve("abstraction", "--workers", 0, "--keys", "keys", key=Path("keys/ada.key"))
    with worker_at(service, "--key", "keys/ada.key") as ada:
        assert "may only query" in complaint(ada)
        assert service.ping().workers == 0
        Path("keys/allowed/ada").write_text(read_key("keys/ada.key").public + "\n")
        until(lambda: service.ping().workers == 1)
        Path("keys/allowed/box").rename("away")
        with worker_at(service, "--key", "keys/box.key") as box:
            assert "refused the key keys/box.key" in complaint(box)
            Path("away").rename("keys/allowed/box")
            until(lambda: service.ping().workers == 2)
