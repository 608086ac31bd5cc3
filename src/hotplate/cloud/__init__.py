"""Internal. Talking to OpenStack: credentials, the catalog, HTTP, retries, paging and names."""
