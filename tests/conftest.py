def pytest_addoption(parser):
    parser.addoption(
        "--real-cloud",
        action="store_true",
        help="run cloud tests against the cloud named by OS_CLOUD, not the sandbox",
    )
