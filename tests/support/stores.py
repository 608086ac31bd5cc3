"""One store for each home that a test uses: its own SQLite file, or a PostgreSQL database."""

from tests.support.shortcuts import SECRET_KEY


class Stores:
    def __init__(self, postgres):
        self.postgres, self._urls = postgres or None, {}

    def environ(self, home):
        if not self.postgres:
            return {}
        if home not in self._urls:
            self._urls[home] = self.postgres.new_database()
        return {"HOTPLATE_DATABASE": self._urls[home], "HOTPLATE_SECRET_KEY": SECRET_KEY}

    def close(self):
        for url in self._urls.values():
            self.postgres.drop(url)
