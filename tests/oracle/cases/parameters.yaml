no value and no default: {parameter: {type: string}}
no value for an unused parameter: {parameter: {type: string}, value: a}
a null default: {parameter: {type: string, default: null}}
null given over a default: {parameter: {type: string, default: a}, given: null}
null given for a number: {parameter: {type: number, default: 1}, given: null}
null given for a list: {parameter: {type: comma_delimited_list, default: a}, given: null}
null given for json: {parameter: {type: json, default: {a: 1}}, given: null}
empty text given over a default: {parameter: {type: string, default: a}, given: ""}
a value for an undeclared parameter: {given: a, value: a}
no type: {parameter: {default: a}}
a type in capitals: {parameter: {type: String, default: a}}
the type integer: {parameter: {type: integer, default: 1}}
a declaration that is null: {parameter: null, value: a}
an unknown key in a declaration: {parameter: {type: string, default: a, required: true}}
tags on a parameter: {version: queens, parameter: {type: string, default: a, tags: [x]}}
tags before queens: {version: pike, parameter: {type: string, default: a, tags: [x]}}
tags that are not a list: {parameter: {type: string, default: a, tags: x}}
immutable in the first version: {version: 2013-05-23, parameter: {type: string, default: a, immutable: true}}
a hidden parameter shows in an output: {parameter: {type: string, default: a, hidden: true}}
a word for hidden: {parameter: {type: string, default: a, hidden: perhaps}}
a default is never a function: {parameter: {type: json, default: {get_param: x}}}
a parameter named like a pseudo parameter: {parameters: {OS::stack_name: {type: string, default: mine}}, value: {if: [{equals: [{get_param: OS::stack_name}, mine]}, declared, pseudo]}}

string from an integer default: {parameter: {type: string, default: 5}}
string from a float default: {parameter: {type: string, default: 1.50}}
string from a boolean default: {parameter: {type: string, default: true}}
string from a list default: {parameter: {type: string, default: [a, 1]}}
string from a map default: {parameter: {type: string, default: {a: 1}}}
string from a given integer: {parameter: {type: string}, given: 5}
string from a given list: {parameter: {type: string}, given: [a]}
number from integer text: {parameter: {type: number}, given: "007"}
number from float text: {parameter: {type: number}, given: "1.0"}
number from an exponent: {parameter: {type: number}, given: 1e3}
number from padded text: {parameter: {type: number}, given: " 1_000 "}
number from hexadecimal text: {parameter: {type: number}, given: "0x10"}
number from empty text: {parameter: {type: number}, given: ""}
number from a boolean: {parameter: {type: number}, given: true}
number from a list: {parameter: {type: number}, given: [1]}
number with a bad default that is overridden: {parameter: {type: number, default: x}, given: 1}
number with an empty default that is overridden: {parameter: {type: number, default: ""}, given: 1}
boolean from each word:
  parameters: {a: {type: boolean, default: t}, b: {type: boolean, default: "ON"}, c: {type: boolean, default: "y"}, d: {type: boolean, default: 1}, e: {type: boolean, default: F}, f: {type: boolean, default: "off"}, g: {type: boolean, default: "No"}, h: {type: boolean, default: "0"}}
  value: [{get_param: a}, {get_param: b}, {get_param: c}, {get_param: d}, {get_param: e}, {get_param: f}, {get_param: g}, {get_param: h}]
boolean from padded text: {parameter: {type: boolean}, given: " true "}
boolean from empty text: {parameter: {type: boolean}, given: ""}
boolean from 2: {parameter: {type: boolean}, given: 2}
list keeps spaces and empty items: {parameter: {type: comma_delimited_list}, given: " a, b,,"}
list from empty text: {parameter: {type: comma_delimited_list}, given: ""}
list from JSON text: {parameter: {type: comma_delimited_list}, given: '["a","b"]'}
list makes text of its items: {parameter: {type: comma_delimited_list, default: [1, true, null, "a,b", [x], {k: v}]}}
list from a number: {parameter: {type: comma_delimited_list, default: 5}}
list from a map: {parameter: {type: comma_delimited_list, default: {a: 1}}}
list from an empty map: {parameter: {type: comma_delimited_list, default: {}}}
json from text: {parameter: {type: json}, given: '{"a": [1, null]}'}
json from a list: {parameter: {type: json}, given: [1]}
json from empty text: {parameter: {type: json}, given: ""}
json from an empty default: {parameter: {type: json, default: ""}}
json from YAML text: {parameter: {type: json}, given: "a: 1"}
json from a number: {parameter: {type: json}, given: 5}
json from a number as text: {parameter: {type: json}, given: "5"}
json from a boolean: {parameter: {type: json, default: false}}
json from a quoted string: {parameter: {type: json}, given: '"a"'}
json from null as text: {parameter: {type: json}, given: "null"}

range includes its ends: {parameter: {type: number, constraints: [{range: {min: 1, max: 1}}]}, given: "1"}
range is missed by a fraction: {parameter: {type: number, constraints: [{range: {max: 1}}]}, given: "1.01"}
range with no bound: {parameter: {type: number, constraints: [{range: {}}]}, given: 1}
range with a bound as text: {parameter: {type: number, constraints: [{range: {min: "1"}}]}, given: 2}
range with an unknown key: {parameter: {type: number, constraints: [{range: {min: 1, step: 2}}]}, given: 2}
range on a string: {parameter: {type: string, constraints: [{range: {min: 1}}]}, given: "2"}
a default outside its range that is overridden: {parameter: {type: number, default: 0, constraints: [{range: {min: 1}}]}, given: 2}
length counts characters: {parameter: {type: string, constraints: [{length: {max: 2}}]}, given: éé}
length of a number as a string:
  {parameter: {type: string, constraints: [{length: {min: 3}}]}, given: 123,
   differs: {because: A number for a string parameter is converted before it is checked, answer: {value: "123"}}}
length of a list counts items: {parameter: {type: comma_delimited_list, constraints: [{length: {max: 2}}]}, given: "abc,def"}
length of a list's default counts items: {parameter: {type: comma_delimited_list, default: "abc,def", constraints: [{length: {max: 2}}]}}
length of json counts entries: {parameter: {type: json, constraints: [{length: {min: 2}}]}, given: '{"a": 1}'}
length on a number: {parameter: {type: number, constraints: [{length: {min: 1}}]}, given: 1}
length with a fractional bound: {parameter: {type: string, constraints: [{length: {min: 1.5}}]}, given: ab}
length with a bound as text: {parameter: {type: string, constraints: [{length: {min: "1"}}]}, given: ab}
modulo is met: {parameter: {type: number, constraints: [{modulo: {step: 2, offset: 1}}]}, given: -3}
modulo is missed: {parameter: {type: number, constraints: [{modulo: {step: 2, offset: 1}}]}, given: 4}
modulo with no offset: {parameter: {type: number, constraints: [{modulo: {step: 2}}]}, given: 4}
modulo with an offset past the step: {parameter: {type: number, constraints: [{modulo: {step: 2, offset: 3}}]}, given: 3}
modulo with a fractional step: {parameter: {type: number, constraints: [{modulo: {step: 0.5, offset: 0}}]}, given: 1}
modulo before ocata: {version: newton, parameter: {type: number, constraints: [{modulo: {step: 2, offset: 0}}]}, given: 4}
allowed numbers for a string: {parameter: {type: string, constraints: [{allowed_values: [1, 2]}]}, given: "1"}
allowed booleans for a string: {parameter: {type: string, constraints: [{allowed_values: [true, false]}]}, given: "True"}
allowed text for a number: {parameter: {type: number, constraints: [{allowed_values: ["1", "2"]}]}, given: 1.0}
allowed words for a number: {parameter: {type: number, constraints: [{allowed_values: [1, x]}]}, given: 1}
allowed words for a boolean: {parameter: {type: boolean, constraints: [{allowed_values: ["true"]}]}, given: "yes"}
allowed values mind the case: {parameter: {type: string, constraints: [{allowed_values: [a]}]}, given: A}
allowed values apply to each item: {parameter: {type: comma_delimited_list, constraints: [{allowed_values: [a, b]}]}, given: "b,a"}
allowed values refuse one item: {parameter: {type: comma_delimited_list, constraints: [{allowed_values: [a, b]}]}, given: "a,c"}
allowed numbers for a list: {parameter: {type: comma_delimited_list, constraints: [{allowed_values: [1, 2]}]}, given: "1"}
allowed values on json: {parameter: {type: json, constraints: [{allowed_values: [{a: 1}]}]}, given: {a: 1}}
allowed values that are not a list: {parameter: {type: string, constraints: [{allowed_values: abc}]}, given: a}
a pattern must match the whole: {parameter: {type: string, constraints: [{allowed_pattern: "[a-z]+"}]}, given: ab1}
a pattern's first alternative decides: {parameter: {type: string, constraints: [{allowed_pattern: a|ab}]}, given: ab}
a pattern and a final newline: {parameter: {type: string, constraints: [{allowed_pattern: ^a$}]}, given: "a\n"}
a pattern on a number as a string:
  {parameter: {type: string, default: 12, constraints: [{allowed_pattern: '\d+'}]},
   differs: {because: A number for a string parameter is converted before it is checked, answer: {value: "12"}}}
a pattern on a list: {parameter: {type: comma_delimited_list, constraints: [{allowed_pattern: a}]}, given: a}
a pattern that is malformed: {parameter: {type: string, constraints: [{allowed_pattern: "("}]}, given: a}
two constraints in one item: {parameter: {type: string, constraints: [{allowed_pattern: b, length: {min: 1}}]}, given: a}
allowed values and a pattern in one item: {parameter: {type: string, constraints: [{allowed_pattern: b, allowed_values: [a]}]}, given: a}
a constraint with only a description: {parameter: {type: string, constraints: [{description: x}]}, given: a}
an unknown constraint: {parameter: {type: string, constraints: [{regex: a}]}, given: a}
constraints that are a map: {parameter: {type: string, constraints: {length: {min: 1}}}, given: a}
constraints that are null: {parameter: {type: string, constraints: null}, given: a}

a group of parameters: {parameter: {type: string, default: a}, parameter_groups: [{label: x, parameters: [p], other: y}]}
a group with an undeclared parameter: {parameter: {type: string, default: a}, parameter_groups: [{parameters: [q]}]}
a parameter in two groups: {parameter: {type: string, default: a}, parameter_groups: [{parameters: [p]}, {parameters: [p]}]}
a group with no parameters: {parameter: {type: string, default: a}, parameter_groups: [{label: x}]}
groups that are a map: {parameter: {type: string, default: a}, parameter_groups: {parameters: [p]}}
groups that are an empty map: {parameter: {type: string, default: a}, parameter_groups: {}}
