"""Internal. The one store: tables, migrations, encryption, requests and jobs' journal."""
