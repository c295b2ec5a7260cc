"""asprl keys, asprl ping and asprl contract"""

from argparse import Namespace

from asprl.wire.connection import Connection
from asprl.wire.keys import make_keys


def keys(arguments: Namespace) -> None:
    clients = arguments.clients or ([] if arguments.worker else ["client"])
    for path in make_keys(arguments.folder, clients, arguments.worker):
        if path.stem == "server":
            print(f"{path}: stays with the server")
        else:
            print(f"{path}: may {'query' if path.stem in clients else 'query and work'}; hand it over, for --key")
    print(f"Serve with --keys {arguments.folder}. To shut a client out, delete its file in allowed/ there.")


def ping(arguments: Namespace) -> int:
    with Connection(arguments.endpoint, arguments.key, arguments.wait or 3) as connection:
        pong = connection.ping()
    details = "" if pong.workers is None else f", solver {pong.solver}, workers {pong.workers}"
    print(f"{pong.service} service{details}")
    return pong.workers == 0


def contract(arguments: Namespace) -> int:
    from asprl.wire.contract import run_contract

    failed = total = 0
    for rule, failure in run_contract(arguments.endpoint, arguments.key, arguments.env):
        print(f"FAILED  {rule}: {failure}" if failure else f"ok      {rule}")
        failed, total = failed + bool(failure), total + 1
    print(f"{total - failed} passed, {failed} failed")
    return failed > 0
