"""A home for each format of the store, as that version wrote it. `test_formats.py` opens them all.

A released format's folder is never written again. A change to the tables, or to the shape of a
sealed document, needs a migration, and then `make store-fixture` adds a folder for it. The
sandbox's file is part of a user's home too, so a later sandbox must go on opening it.
"""
