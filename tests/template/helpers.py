import textwrap

from hotplate.template import Sources, compile_stack, select
from hotplate.values import UNKNOWN, Value

PSEUDO = {"OS::stack_name": "test", "OS::stack_id": UNKNOWN, "OS::project_id": "demo"}


def hot(body, version="wallaby"):
    """The body's first line is line 2."""
    return f"heat_template_version: {version}\n" + textwrap.dedent(body).lstrip("\n")


def compiled(body, parameters=None, *, environment=None, files=None, version="wallaby", **options):
    files = {"t.yaml": hot(body, version), **(files or {})}
    if environment is not None:
        files["env.yaml"] = textwrap.dedent(environment).lstrip("\n")
    environments = [] if environment is None else ["env.yaml"]
    sources = Sources("t.yaml", files, environments, parameters or {})
    return compile_stack(sources, pseudo=PSEUDO, **options)


def places(blueprint, severity="error"):
    return [
        (str(problem.position), problem.suggestion)
        for problem in blueprint.problems
        if problem.severity == severity
    ]


def only_problem(blueprint):
    (problem,) = blueprint.problems
    return problem


class Resources:
    """A scope with these attributes, by resource. Any other is UNKNOWN."""

    def __init__(self, **attributes):
        self.attributes = attributes
        self.asked = []

    def reference(self, resource):
        return self.attribute(resource, "id", ())

    def attribute(self, resource, name, path):
        self.asked.append((resource, name))
        found = self.attributes.get(resource, {}).get(name, UNKNOWN)
        value = found if isinstance(found, Value) else Value(found)
        return Value(select(value.data, path), value.secret)

    def attribute_names(self, resource):
        return list(self.attributes[resource])
