"""Heat's clients as PyPI has them, in a process apart from the tests.

All commands share that process, because starting one takes seconds. For the same reason the
clients' five-second pause between polls is cut short. Nothing else about them is changed.
"""

import contextlib
import importlib
import io
import multiprocessing
import os
import shlex
import time

_ENTRY_POINTS = {"openstack": "openstackclient.shell", "heat": "heatclient.shell"}
_PATIENCE_S = 120


class Clients:
    def __init__(self, folder, environ):
        self._pool = multiprocessing.get_context("spawn").Pool(1, _begin, (folder, environ))

    def run(self, command, code=0):
        """Run an `openstack` or `heat` command line, and return all that it printed."""
        found, printed = self._pool.apply_async(_main, shlex.split(command)).get(_PATIENCE_S)
        assert found == code, printed
        return printed

    def sdk(self, method, *arguments, **options):
        """Call a method of an openstacksdk connection, and return plain data."""
        return self._pool.apply_async(_sdk, (method, *arguments), options).get(_PATIENCE_S)

    def close(self):
        self._pool.terminate()
        self._pool.join()


def _begin(folder, environ):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ, HOME=str(folder))
    sleep = time.sleep
    time.sleep = lambda seconds: sleep(min(seconds, 0.05))


def _main(program, *arguments):
    main, printed = importlib.import_module(_ENTRY_POINTS[program]).main, io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            code = main(list(arguments))
        except SystemExit as ending:
            code = ending.code
    return code or 0, printed.getvalue()


def _sdk(method, *arguments, **options):
    import openstack

    def plain(data):
        if isinstance(data, list):
            return list(map(plain, data))
        return data.to_dict(computed=False) if hasattr(data, "to_dict") else data

    with openstack.connect() as connection:
        return plain(getattr(connection, method)(*arguments, **options))
