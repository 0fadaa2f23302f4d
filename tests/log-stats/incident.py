"""Stages a fault under nginx, an application and PostgreSQL, and checks Cubby's answers about their logs.

Two things go wrong at once: a migration drops an index, and a new release of a client sends bad orders.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

from client import Client, ToolError, serve
from staged import questions, raw_logs, servers, traffic
from staged.questions import Question

MOST_BYTES = 4000


def is_answered(client: Client, question: Question, is_verbose: bool) -> bool:
    try:
        answer = client.call(question.tool, question.arguments)
    except ToolError as error:
        print(f"FAILED {question.words}\n    {error}")
        return False
    size, found = len(answer.text.encode()), question.found(answer.data)
    faults = []
    if found != question.wanted:
        faults.append(f"Cubby has {found}, and the independent count {question.wanted}")
    if not answer.data["complete"]:
        faults.append("the answer is not complete")
    if size >= MOST_BYTES:
        faults.append(f"the text is not under {MOST_BYTES} bytes")
    print(f"{'FAILED' if faults else 'ok':6} {size:5} bytes  {question.words}", *faults, sep="\n    ")
    if faults or is_verbose:
        print(f"\n{question.tool} {json.dumps(question.arguments)}\n\n{answer.text}\n")
    return not faults


def stage_and_ask(options: argparse.Namespace, work: Path, logs: Path) -> list[bool]:
    rng, seconds, rate = Random(1), options.seconds, options.rate
    api_port = servers.free_port()
    with ExitStack() as stack:
        database = stack.enter_context(servers.postgresql(work, logs))
        servers.psql(database, "-f", str(servers.HERE / "shop.sql"))
        port = stack.enter_context(servers.nginx(work, logs, api_port))
        flags = [*options.flags, "--logs", str(logs)]
        client = stack.enter_context(serve(options.cubby, flags, options.home or work / "home"))

        with servers.shop(work, logs, api_port, database, is_fixed=False):
            record = traffic.run(rng, port, seconds, rate, is_faulty=False)
            fault_time = math.ceil(time.time())
            time.sleep(max(0, fault_time - time.time()))
            servers.psql(database, "-c", "SET log_statement = ddl", "-c", "DROP INDEX order_items_by_order")
            record += traffic.run(rng, port, seconds, rate, is_faulty=True)

            accesses = raw_logs.accesses(logs, len(record))
            asked = [
                questions.failing_clients(record),
                questions.slow_route(accesses, fault_time, seconds),
                questions.failed_share(accesses, min(60, math.ceil(seconds / 2))),
                questions.users_reached(record),
                questions.slowest_statement(raw_logs.slowest_statements(logs)),
                questions.in_common(record),
                questions.apart_from_noise(record),
                questions.two_services(record),
                questions.failed_or_slow(accesses),
            ]
            results = [is_answered(client, question, options.verbose) for question in asked]
            since = client.call("query_logs", questions.PROBLEMS).data.get("next_since")

        with servers.shop(work, logs, api_port, database, is_fixed=True):
            record = traffic.run(rng, port, math.ceil(seconds / 4), rate, is_faulty=True)
            return [*results, is_answered(client, questions.what_is_new(record, since), options.verbose)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10, help="of traffic before the fault, and again after it")
    parser.add_argument("--rate", type=int, default=40, help="requests a second")
    parser.add_argument("--keep", type=Path, help="a new folder to write the logs to")
    parser.add_argument("--verbose", action="store_true", help="print every call and its answer")
    parser.add_argument("--home", type=Path, help="Cubby's home, to keep the compiled plugin between runs")
    parser.add_argument("cubby")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for `cubby serve`")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        # The servers drop their privileges.
        work.chmod(0o755)
        logs = (options.keep or work / "logs").resolve()
        logs.mkdir()
        results = stage_and_ask(options, work, logs)
    print(f"{sum(results)} of {len(results)} questions were answered rightly, in under {MOST_BYTES} bytes")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
