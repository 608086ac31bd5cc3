"""The harness that runs templates through the whole product. Start with `Project`."""
