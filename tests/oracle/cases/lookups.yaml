get_param walks a path: {parameter: &nested {type: json, default: {a: [x, {b: y}], "1": one, s: text, n: null}}, value: [{get_param: [p, a, 1, b]}, {get_param: [p, a, "0"]}, {get_param: [p, a, -1]}, {get_param: [p, n]}]}
get_param of a path that leads nowhere: {parameter: *nested, value: [{get_param: [p, z]}, {get_param: [p, a, 5]}, {get_param: [p, a, x]}, {get_param: [p, n, x]}]}
get_param of a map by a number: {parameter: *nested, value: {get_param: [p, 1]}}
get_param into a string: {parameter: *nested, value: [{get_param: [p, s, 0]}, {get_param: [p, s, "1"]}]}
get_param with odd steps: {parameter: *nested, value: [{get_param: [p, a, 0.0]}, {get_param: [p, null]}, {get_param: [p, [a]]}, {get_param: [p, a, true]}]}
get_param of a list of one: {parameter: {type: string, default: a}, value: {get_param: [p]}}
get_param into a delimited list: {parameter: {type: comma_delimited_list, default: "a,b"}, value: {get_param: [p, 1]}}
get_param with a name from a function: {parameters: {name: {type: string, default: p}}, parameter: {type: string, default: a}, value: {get_param: {get_param: name}}}
get_param of an undeclared parameter in an output: {value: {get_param: missing}}
get_param of an undeclared parameter in a property: {Value: {value: {get_param: missing}}}
get_param of an undeclared parameter in metadata:
  {resource: {type: OS::Heat::None, metadata: {a: {get_param: missing}}}, value: a,
   differs: {because: A mistake in metadata is refused, answer: refused}}
get_param of an empty list: {value: {get_param: []}}
get_param of a map: {value: {get_param: {a: 1, b: 2}}}
get_param of a pseudo parameter: {value: {yaql: {expression: $.data.select(isString($)), data: [{get_param: OS::stack_name}, {get_param: OS::stack_id}, {get_param: OS::project_id}]}}}
get_param of a CFN pseudo parameter: {value: {get_param: AWS::StackName}}
get_param with a path from a resource: {parameter: *nested, Value: {value: s}, value: {get_param: [p, {get_attr: [r, value]}]}}

get_attr walks a path: {Value: &data {value: {a: [x, {b: y}], "1": one, s: text}}, value: [{get_attr: [r, value, a, 1, b]}, {get_attr: [r, value, a, -1]}]}
get_attr of a path that leads nowhere: {Value: *data, value: [{get_attr: [r, value, z]}, {get_attr: [r, value, a, 5]}, {get_attr: [r, value, a, x]}, {get_attr: [r, value, 1]}]}
get_attr with an index as text: {Value: *data, value: {get_attr: [r, value, a, "0"]}}
get_attr into a string: {Value: *data, value: {get_attr: [r, value, s, 0]}}
get_attr with a null step: {Value: *data, value: {get_attr: [r, value, null]}}
get_attr walks a path in the first version: {version: 2013-05-23, Value: *data, value: [{get_attr: [r, value, a, 0]}, {get_attr: [r, value, z]}]}
get_attr of all attributes: {Value: {value: 1}, value: {get_attr: [r]}}
get_attr of all attributes before liberty: {version: 2015-04-30, Value: {value: 1}, value: {get_attr: [r]}}
get_attr of an unknown attribute: {Value: {value: 1}, value: {get_attr: [r, missing]}}
get_attr of an unknown resource: {value: {get_attr: [missing, value]}}
get_attr of a string: {resources: {one: {type: OS::Heat::None}}, value: {get_attr: one}}
get_attr with names from parameters: {parameter: {type: json, default: [r, value]}, Value: {value: 1}, value: {get_attr: [{get_param: [p, 0]}, {get_param: [p, 1]}]}}
get_attr with an attribute named by a resource:
  {resources: {n: {type: OS::Heat::Value, properties: {value: value}}}, Value: {value: 1}, value: {get_attr: [r, {get_attr: [n, value]}]},
   differs: {because: Another resource may name an attribute, answer: {value: 1}}}
get_attr of OS::Heat::None: {resource: {type: OS::Heat::None, properties: {any: thing}}, value: {get_attr: [r, whatever, 0]}}
get_resource of an unknown resource in an output: {value: {get_resource: missing}}
get_resource of an unknown resource in a property: {Value: {value: {get_resource: missing}}}
get_resource of a list: {Value: {value: 1}, value: {get_resource: [r]}}
get_resource of a parameter's name: {parameter: {type: string, default: a}, value: {get_resource: p}}

get_file gives text unparsed: {files: {a.yaml: "k: {get_param: x}\n"}, value: {get_file: a.yaml}}
get_file of an empty file: {files: {a.txt: ""}, value: {get_file: a.txt}}
get_file of a missing file: {Value: {value: {get_file: missing.txt}}}
get_file with a name from a parameter: {files: {a.txt: text}, parameter: {type: string, default: a.txt}, value: {get_file: {get_param: p}}}
get_file of a list: {value: {get_file: [a.txt]}}
resource_facade in a root stack: {value: {resource_facade: metadata}}
resource_facade of an unknown part: {value: {resource_facade: properties}}
