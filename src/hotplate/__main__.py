from hotplate.cli import run

run()
