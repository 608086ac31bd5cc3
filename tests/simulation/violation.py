class Violation(Exception):
    def __init__(self, promise, *details):
        super().__init__(f"{promise}: " + "; ".join(details))
        self.promise = promise
