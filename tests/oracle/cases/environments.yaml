a later environment wins: {parameter: &string {type: string, default: d}, environments: [{parameters: {p: a}}, {parameters: {p: b}}]}
the request wins over an environment:
  {parameter: *string, given: g, environments: [{parameters: {p: a}}],
   differs: {because: A value in the request wins over every environment, answer: {value: g}}}
parameters win over later defaults: {parameter: *string, environments: [{parameters: {p: a}}, {parameter_defaults: {p: b}}]}
parameter_defaults win over the template: {parameter: *string, environments: [{parameter_defaults: {p: b}}]}
parameter_defaults may name anything: {parameter: *string, environments: [{parameter_defaults: {other: b}}]}
parameters may not name anything: {parameter: *string, environments: [{parameters: {other: b}}]}
a null in parameters: {parameter: *string, environments: [{parameters: {p: null}}]}
a null in parameter_defaults: {parameter: *string, environments: [{parameter_defaults: {p: null}}]}
a null over an earlier value: {parameter: *string, environments: [{parameter_defaults: {p: a}}, {parameter_defaults: {p: null}}]}
a null for a number in parameters:
  {parameter: {type: number, default: 1}, environments: [{parameters: {p: null}}],
   differs: {because: Null counts as left out, answer: {value: 1}}}
a null for json in parameter_defaults: {parameter: {type: json, default: {a: 1}}, environments: [{parameter_defaults: {p: null}}]}
a list for a string in an environment: {parameter: *string, environments: [{parameters: {p: [a]}}]}
parameter_defaults are converted: {parameter: {type: number}, environments: [{parameter_defaults: {p: "5"}}]}
parameter_defaults meet constraints: {parameter: &small {type: number, constraints: [{range: {max: 1}}]}, environments: [{parameter_defaults: {p: 5}}]}
bad parameter_defaults that are overridden: {parameter: *small, given: 1, environments: [{parameter_defaults: {p: 5}}]}
a bad default that parameter_defaults override: {parameter: {type: number, default: 5, constraints: [{range: {max: 1}}]}, environments: [{parameter_defaults: {p: 1}}]}
a null for a string with no default: {parameter: {type: string}, environments: [{parameters: {p: null}}]}
an empty list for a section: {parameter: *string, environments: [{parameters: []}]}
a null section:
  {parameter: *string, environments: [{parameters: null}],
   differs: {because: Null counts as left out, answer: {value: d}}}
an unknown section: {parameter: *string, environments: [{parameter: {p: a}}]}
an empty environment: {parameter: *string, environments: [{}]}
encrypted_param_names:
  {parameter: *string, environments: [{encrypted_param_names: [p]}],
   differs: {because: Every parameter is stored encrypted, answer: {value: d}}}

merge joins strings: {parameter: *string, environments: [{parameters: {p: a}, parameter_merge_strategies: &merge {p: merge}}, {parameters: {p: b}, parameter_merge_strategies: *merge}]}
merge extends lists:
  {parameter: &list {type: comma_delimited_list, default: d}, environments: [{parameters: {p: "a,b"}, parameter_merge_strategies: *merge}, {parameters: {p: [b, c]}, parameter_merge_strategies: *merge}],
   differs: {because: A delimited list merges with a YAML list, answer: {value: [a, b, b, c]}}}
merge of two lists: {parameter: *list, environments: [{parameters: {p: [a]}, parameter_merge_strategies: *merge}, {parameters: {p: [b]}, parameter_merge_strategies: *merge}]}
merge of two delimited lists: {parameter: *list, environments: [{parameters: {p: "a,b"}, parameter_merge_strategies: *merge}, {parameters: {p: "b,c"}, parameter_merge_strategies: *merge}]}
merge of a number into a string: {parameter: *string, environments: [{parameters: {p: a}, parameter_merge_strategies: *merge}, {parameters: {p: 1}, parameter_merge_strategies: *merge}]}
merge does not cross sections: {parameter: *string, environments: [{parameter_defaults: {p: a}, parameter_merge_strategies: *merge}, {parameters: {p: b}, parameter_merge_strategies: *merge}]}
a strategy carries over to another section: {parameter: *string, environments: [{parameter_defaults: {p: a}, parameter_merge_strategies: *merge}, {parameters: {p: b}}, {parameters: {p: c}}]}
maps are overwritten by default: {parameter: {type: json}, environments: [{parameter_defaults: {p: {a: 1}}}, {parameter_defaults: {p: {b: 2}}}]}
a null in a map in an environment: {parameter: {type: json}, environments: [{parameter_defaults: {p: {a: null}}}]}
empty text over an earlier value: {parameter: *string, environments: [{parameters: {p: a}}, {parameters: {p: ""}}]}
a null over an earlier value in parameters: {parameter: *string, environments: [{parameters: {p: a}}, {parameters: {p: null}}]}
merge of maps is shallow: {parameter: &json {type: json}, environments: [{parameters: {p: {a: {x: 1}, b: 1, n: 1}}, parameter_merge_strategies: *merge}, {parameters: {p: '{"a": {"y": 2}, "n": null}'}, parameter_merge_strategies: *merge}]}
merge of json lists: {parameter: *json, environments: [{parameters: {p: [1]}, parameter_merge_strategies: *merge}, {parameters: {p: [2]}, parameter_merge_strategies: *merge}]}
merge of numbers: {parameter: {type: number}, environments: [{parameters: {p: 1}, parameter_merge_strategies: *merge}, {parameters: {p: 2}, parameter_merge_strategies: *merge}]}
merge of one number: {parameter: {type: number}, environments: [{parameters: {p: 1}, parameter_merge_strategies: {default: merge}}]}
deep_merge joins at every depth:
  parameter: *json
  environments:
    - {parameters: {p: {m: {x: 1}, l: [1], s: a, i: 1, n: 1, e: a}}, parameter_merge_strategies: &deep {p: deep_merge}}
    - {parameters: {p: {m: {y: 2}, l: [2], s: b, i: 2, n: null, e: "", new: null}}, parameter_merge_strategies: *deep}
deep_merge of a list onto a map: {parameter: *json, environments: [{parameters: {p: {a: {x: 1}}}, parameter_merge_strategies: *deep}, {parameters: {p: {a: [1]}}, parameter_merge_strategies: *deep}]}
deep_merge of a number onto a map: {parameter: *json, environments: [{parameters: {p: {a: {x: 1}}}, parameter_merge_strategies: *deep}, {parameters: {p: {a: 1}}, parameter_merge_strategies: *deep}]}
a strategy only in the later file: {parameter: *list, environments: [{parameters: {p: a}}, {parameters: {p: b}, parameter_merge_strategies: *merge}]}
a strategy only in the earlier file: {parameter: *list, environments: [{parameters: {p: a}, parameter_merge_strategies: *merge}, {parameters: {p: b}}]}
a strategy in a file of its own: {parameter: *list, environments: [{parameter_merge_strategies: *merge}, {parameters: {p: a}}, {parameters: {p: b}}]}
strategies that conflict: {parameter: *list, environments: [{parameters: {p: a}, parameter_merge_strategies: *merge}, {parameters: {p: b}, parameter_merge_strategies: {p: overwrite}}]}
an explicit overwrite and then merge: {parameter: *list, environments: [{parameters: {p: a}, parameter_merge_strategies: {p: overwrite}}, {parameters: {p: b}, parameter_merge_strategies: *merge}]}
a default strategy in both files: {parameter: *list, environments: [{parameter_defaults: {p: a}, parameter_merge_strategies: &default {default: merge}}, {parameter_defaults: {p: b}, parameter_merge_strategies: *default}]}
a default strategy only in the earlier file: {parameter: *list, environments: [{parameters: {p: a}, parameter_merge_strategies: *default}, {parameters: {p: b}}]}
a default strategy only in the later file: {parameter: *list, environments: [{parameters: {p: a}}, {parameters: {p: b}, parameter_merge_strategies: *default}]}
an unknown strategy: {parameter: *list, environments: [{parameters: {p: a}, parameter_merge_strategies: {p: append}}, {parameters: {p: b}, parameter_merge_strategies: {p: append}}]}
the request is not merged:
  {parameter: *list, given: g, environments: [{parameters: {p: a}, parameter_merge_strategies: *merge}],
   differs: {because: A value in the request wins over every environment, answer: {value: [g]}}}

an alias of a type: {resource: &mine {type: My::Value, properties: {value: 1}}, environments: [{resource_registry: {My::Value: OS::Heat::Value}}]}
a chain of aliases: {resource: *mine, environments: [{resource_registry: {My::Value: Your::Value, Your::Value: OS::Heat::Value}}]}
a loop of aliases: {resource: *mine, environments: [{resource_registry: {My::Value: Your::Value, Your::Value: My::Value}}]}
a wildcard: {resource: *mine, environments: [{resource_registry: {"My::*": "OS::Heat::*"}}]}
a wildcard onto one type: {resource: *mine, environments: [{resource_registry: {"My::*": OS::Heat::Value}}]}
a wildcard against an exact name: {resource: *mine, environments: [{resource_registry: {"My::*": OS::Heat::None, My::Value: OS::Heat::Value}}]}
a short wildcard against a long one: {resource: *mine, environments: [{resource_registry: {"My::V*": OS::Heat::Value, "My::*": OS::Heat::None}}]}
a wildcard that covers its own target: {Value: {value: 1}, environments: [{resource_registry: {"OS::Heat::*": OS::Heat::None}}]}
a star in the middle: {resource: *mine, environments: [{resource_registry: {"M*::Value": OS::Heat::Value}}]}
a built-in type is replaced: {Value: {value: 1}, environments: [{resource_registry: {OS::Heat::Value: OS::Heat::None}}]}
a type mapped to itself: {Value: {value: 1}, environments: [{resource_registry: {OS::Heat::Value: OS::Heat::Value}}]}
a later mapping wins: {resource: *mine, environments: [{resource_registry: {My::Value: OS::Heat::None}}, {resource_registry: {My::Value: OS::Heat::Value}}]}
null removes a mapping: {Value: {value: 1}, environments: [{resource_registry: {OS::Heat::Value: OS::Heat::None}}, {resource_registry: {OS::Heat::Value: null}}]}
an unused mapping to an unknown type: {Value: {value: 1}, environments: [{resource_registry: {My::Other: No::Such::Type}}]}
a mapping for one resource: {resource: *mine, environments: [{resource_registry: {My::Value: OS::Heat::None, resources: {r: {My::Value: OS::Heat::Value}}}}]}
a mapping for another resource: {Value: {value: 1}, environments: [{resource_registry: {resources: {q: {OS::Heat::Value: OS::Heat::None}}}}]}
a mapping for a pattern of resources: {Value: {value: 1}, environments: [{resource_registry: {resources: {"*": {OS::Heat::Value: OS::Heat::None}}}}]}
a wildcard for one resource: {Value: {value: 1}, environments: [{resource_registry: {resources: {r: {"OS::Heat::V*": OS::Heat::None}}}}]}
a mapping for one resource against a wildcard: {resource: *mine, environments: [{resource_registry: {"My::*": OS::Heat::None, resources: {r: {My::Value: OS::Heat::Value}}}}]}
a mapping for one resource late in a chain: {resource: *mine, environments: [{resource_registry: {My::Value: OS::Heat::Value, resources: {r: {OS::Heat::Value: OS::Heat::None}}}}]}
Quantum names go through Neutron's mappings: {resource: {type: OS::Quantum::Net, properties: {value: 1}}, environments: [{resource_registry: {OS::Neutron::Net: OS::Heat::Value}}]}
null for a type that is not mapped: {Value: {value: 1}, environments: [{resource_registry: {OS::Heat::Value: null}}]}
