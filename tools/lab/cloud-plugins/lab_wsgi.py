"""Serve one OpenStack API on 127.0.0.1, with one access-log line per request.

Usage: python -m lab_wsgi MODULE PORT ACCESS_LOG [the service's own options]
"""

import importlib
import sys
import time
from pathlib import Path
from typing import Any, TextIO


def with_access_log(application: Any, log: TextIO) -> Any:
    def logged(environ: dict[str, Any], start_response: Any) -> Any:
        began = time.time()
        request = f"{environ['REQUEST_METHOD']} {environ['REQUEST_URI']}"
        agent = environ.get("HTTP_USER_AGENT", "-")

        def respond(status: str, *rest: Any) -> Any:
            log.write(f"{began:.3f} {time.time() - began:.3f} {status[:3]} {request} {agent}\n")
            return start_response(status, *rest)

        return application(environ, respond)

    return logged


def main() -> None:
    module, port, access_log = sys.argv[1:4]
    del sys.argv[1:4]  # The services parse sys.argv as they load.
    application = importlib.import_module(module).application

    from cheroot import wsgi  # After the service, which must choose its concurrency mode first.

    with Path(access_log).open("a", buffering=1) as log:
        server = wsgi.Server(
            ("127.0.0.1", int(port)),
            with_access_log(application, log),
            numthreads=24,
            request_queue_size=512,
            timeout=600,
        )
        server.keep_alive_conn_limit = None
        server.safe_start()


if __name__ == "__main__":
    main()
