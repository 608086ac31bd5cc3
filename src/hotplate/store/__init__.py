"""The one store: tables, migrations, encryption, requests, and the journal that jobs write."""
