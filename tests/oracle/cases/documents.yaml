dates stay text:
  text: "heat_template_version: 2013-05-23\noutputs: {result: {value: [2020-01-02, 2020-01-02 03:04:05, !!timestamp 2020-01-02]}}"
numbers are read as YAML 1.1 reads them:
  text: "heat_template_version: rocky\noutputs: {result: {value: [0644, 089, 0x1F, 0o17, 0b11, 1_000, 1:30, 1e3, 1.0e+3, +1, .5, 1.]}}"
words for booleans and null:
  text: "heat_template_version: rocky\noutputs: {result: {value: [yes, No, ON, off, y, n, ~, Null, none, 'yes']}}"
keys that are not text:
  text: "heat_template_version: rocky\noutputs: {result: {value: {1: a, 1.5: b, no: c, ~: d}}}"
a numeric key is found as text:
  text: "heat_template_version: rocky\nparameters: {p: {type: json, default: {1: a}}}\noutputs: {result: {value: [{get_param: [p, '1']}, {get_param: [p, 1]}]}}"
a numeric placeholder:
  text: "heat_template_version: rocky\noutputs: {result: {value: {str_replace: {template: a1, params: {1: b}}}}}"
the last of two equal keys counts:
  text: "heat_template_version: rocky\noutputs: {result: {value: {a: 1, a: 2}}}"
anchors and merge keys:
  text: "heat_template_version: rocky\noutputs: {result: {value: [&a {x: 1, y: 1}, &b {y: 2, z: 2}, {x: 3, <<: [*a, *b]}, {'<<': *a}]}}"
explicit tags:
  text: "heat_template_version: rocky\noutputs: {result: {value: [!!str 1, !!int '2', !!float '3', !!null '']}}"
an unknown tag:
  text: "heat_template_version: rocky\noutputs: {result: {value: !Ref a}}"
a bare equals sign:
  differs: {because: A bare equals sign is text, answer: {value: "="}}
  text: "heat_template_version: rocky\noutputs:\n  result:\n    value: =\n"
document markers:
  text: "%YAML 1.1\n---\nheat_template_version: rocky\noutputs: {result: {value: a}}\n...\n"
two documents:
  text: "heat_template_version: rocky\noutputs: {result: {value: a}}\n---\na: b\n"
a byte order mark and CRLF:
  text: "\uFEFFheat_template_version: rocky\r\noutputs:\r\n  result:\r\n    value: |\r\n      a\r\n      b\r\n"
a tab as indentation:
  text: "heat_template_version: rocky\noutputs:\n\tresult: {value: a}\n"
JSON is not read as YAML:
  text: "{\n\t\"heat_template_version\": \"rocky\",\n\t\"outputs\": {\"result\": {\"value\": [1e3, \"\\ud83d\\ude00\\/\"]}}}"
JSON with a trailing comma is read as YAML:
  text: '{"heat_template_version": "rocky", "outputs": {"result": {"value": [1e3,]}}}'
null sections:
  differs: {because: Null counts as left out, answer: {value: a}}
  text: "heat_template_version: rocky\ndescription:\nparameter_groups:\nparameters:\nresources:\nconditions:\noutputs: {result: {value: a}}"
null sections other than conditions:
  text: "heat_template_version: rocky\ndescription:\nparameter_groups:\nparameters:\nresources:\noutputs: {result: {value: a}}"
empty lists for sections:
  text: "heat_template_version: rocky\nparameters: []\nresources: []\noutputs: {result: {value: a}}"
an unknown section:
  text: "heat_template_version: rocky\nmetadata: {}\noutputs: {result: {value: a}}"
no version:
  text: "outputs: {result: {value: a}}"
a description that is a map:
  text: "heat_template_version: rocky\ndescription: {a: b}\noutputs: {result: {value: a}}"
an output with no value:
  text: "heat_template_version: rocky\noutputs: {result: {description: a}}"
an output that is text:
  text: "heat_template_version: rocky\noutputs: {result: a}"
an output whose value is null: {value: null}
an output with an unknown key: {output: {label: x}, value: a}

a resource with no type: {resource: {properties: {}}, value: a}
a resource that is null: {resources: {r: null}, value: a}
a resource with a type from a function: {parameter: {type: string, default: OS::Heat::None}, resource: {type: {get_param: p}}, value: a}
a resource with a description: {resource: {type: OS::Heat::None, description: x}, value: a}
a resource with an unknown key: {resource: {type: OS::Heat::None, propertes: {}}, value: a}
a resource with a slash in its name: {resources: {a/b: {type: OS::Heat::None}}, value: a}
a resource with null parts:
  {resource: {type: OS::Heat::None, properties: null, metadata: null, depends_on: null, update_policy: null, deletion_policy: null}, value: a,
   differs: {because: Null counts as left out, answer: {value: a}}}
properties that are a list: {resource: {type: OS::Heat::None, properties: [a]}, value: a}
properties that are an empty list: {resource: {type: OS::Heat::None, properties: []}, value: a}
properties that are empty text: {resource: {type: OS::Heat::None, properties: ""}, value: a}
properties from a parameter:
  {parameter: {type: json, default: {value: 1}}, resource: {type: OS::Heat::Value, properties: {get_param: p}},
   differs: {because: A function may give all the properties, answer: {value: 1}}}
properties from if:
  {resource: {type: OS::Heat::Value, properties: {if: [false, {value: 1}, {value: 2}]}},
   differs: {because: A function may give all the properties, answer: {value: 2}}}
properties from map_merge:
  {resource: {type: OS::Heat::Value, properties: {map_merge: [{value: "1"}, {type: string}]}},
   differs: {because: A function may give all the properties, answer: {value: "1"}}}
properties from another resource: {resources: {x: {type: OS::Heat::Value, properties: {value: {value: 1}}}}, resource: {type: OS::Heat::Value, properties: {get_attr: [x, value]}}}
properties of another type from if:
  {TestResource: {if: [false, {value: a}, {value: b}]},
   differs: {because: A function may give all the properties, answer: {value: b}}}
properties of another type from a parameter:
  {parameter: {type: json, default: {value: a}}, TestResource: {get_param: p},
   differs: {because: A function may give all the properties, answer: {value: a}}}
metadata from a parameter: {parameter: {type: json, default: {a: 1}}, resource: {type: OS::Heat::None, metadata: {get_param: p}}, value: a}
metadata that is text: {resource: {type: OS::Heat::None, metadata: x}, value: a}
a function that fails in a property: {Value: {value: {str_split: [",", a, 3]}}}
depends_on an unknown resource: {resource: {type: OS::Heat::None, depends_on: [missing]}, value: a}
depends_on itself: {resource: {type: OS::Heat::None, depends_on: r}, value: a}
depends_on twice the same: {resources: &other {x: {type: OS::Heat::None}}, resource: {type: OS::Heat::None, depends_on: [x, x]}, value: a}
depends_on a function: {resources: *other, resource: {type: OS::Heat::None, depends_on: [{get_resource: x}]}, value: a}
depends_on empty text: {resource: {type: OS::Heat::None, depends_on: ""}, value: a}
a cycle through metadata: {resources: {x: {type: OS::Heat::None, metadata: {a: {get_resource: r}}}}, resource: {type: OS::Heat::None, depends_on: x}, value: a}
metadata that names its own resource: {resource: {type: OS::Heat::None, metadata: {a: {get_resource: r}}}, value: a}
a cycle only through a branch not taken: {Value: {value: {if: [true, a, {get_attr: [r, value]}]}}}
deletion_policy in lower case: {resource: {type: OS::Heat::None, deletion_policy: retain}, value: a}
deletion_policy in lower case before newton: {version: 2016-04-08, resource: {type: OS::Heat::None, deletion_policy: retain}, value: a}
deletion_policy from a parameter: {version: 2013-05-23, parameter: {type: string, default: Retain}, resource: {type: OS::Heat::None, deletion_policy: {get_param: p}}, value: a}
deletion_policy that is unknown: {resource: {type: OS::Heat::None, deletion_policy: Keep}, value: a}
external_id before newton: {version: 2016-04-08, resource: {type: OS::Heat::None, external_id: x}, value: a}
external_id with depends_on: {resources: *other, resource: {type: OS::Heat::None, external_id: x, depends_on: x}, value: a}
external_id with a reference in its properties:
  {resources: *other, resource: {type: OS::Heat::None, external_id: x, properties: {a: {get_resource: x}}}, value: a}
a parameter and a resource of one name:
  {parameters: {r: {type: string, default: a}}, Value: {value: {get_param: r}},
   differs: {because: A parameter and a resource may share a name in HOT, answer: {value: a}}}
