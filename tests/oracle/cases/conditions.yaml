if with a literal: {value: [{if: [true, a, b]}, {if: [false, a, b]}]}
if with an inline condition: {value: {if: [{not: {equals: [1, 2]}}, a, b]}}
if with an unknown name: {value: {if: [missing, a, b]}}
if with the word true: {value: {if: ["true", a, b]}}
if with a number: {value: {if: [1, a, b]}}
if with null: {value: {if: [null, a, b]}}
if with a boolean parameter: {parameter: {type: boolean, default: "no"}, value: {if: [{get_param: p}, a, b]}}
if with a parameter that names a condition: {conditions: {c: true}, parameter: {type: string, default: c}, value: {if: [{get_param: p}, a, b]}}
if ignores mistakes in the other branch: {value: {if: [true, a, {get_attr: [missing]}]}}
if with four arguments: {value: {if: [true, a, b, c]}}
if without else drops a list item: {value: [a, {if: [false, b]}, {if: [true, c]}]}
if without else drops a map entry: {value: {a: {if: [false, b]}, c: {if: [true, null]}}}
if without else as the whole value: {value: {if: [false, a]}}
if without else inside another if: {value: [{if: [true, {if: [false, a]}, b]}]}
if without else inside a function's list: {value: {list_join: [",", [a, {if: [false, b]}, c]]}}
if without else as a function's argument: {value: {str_split: [",", "a,b", {if: [false, 0]}]}}
if without else as a placeholder: {value: {str_replace: {template: A B, params: {A: {if: [false, x]}, B: y}}}}
if without else gives a property its default: {TestResource: {value: {if: [false, a]}}}
if without else before wallaby: {version: rocky, value: {if: [true, a]}}

equals does not convert: {value: [{if: [{equals: [1, "1"]}, y, n]}, {if: [{equals: [true, "true"]}, y, n]}, {if: [{equals: ["", null]}, y, n]}]}
equals compares numbers and structures: {value: [{if: [{equals: [1, 1.0]}, y, n]}, {if: [{equals: [1, true]}, y, n]}, {if: [{equals: [{a: [1], b: 2}, {b: 2, a: [1]}]}, y, n]}]}
equals with three arguments: {value: {if: [{equals: [1, 1, 1]}, a, b]}}
not of a name: {conditions: {a: true, c: {not: a}}, value: &choice {if: [c, "yes", "no"]}}
not of null: {conditions: {c: {not: null}}, value: *choice}
and of null: {conditions: {c: {and: [null, true]}}, value: *choice}
if with a path that leads nowhere: {parameter: {type: json, default: {}}, value: {if: [{get_param: [p, x]}, a, b]}}
a condition that gives a name: {parameter: {type: string, default: a}, conditions: {a: false, c: {get_param: p}}, value: *choice}
a condition that gives null: {conditions: {c: {yaql: {expression: "null"}}}, value: *choice}
an unused condition that is a plain map: {conditions: {c: true, unused: {equal: [1, 1]}}, value: *choice}
not of a list: {conditions: {c: {not: [true]}}, value: *choice}
not of a string parameter: {parameter: {type: string, default: "false"}, conditions: {c: {not: {get_param: p}}}, value: *choice}
and of one: {conditions: {c: {and: [true]}}, value: *choice}
and of none: {conditions: {c: {and: []}}, value: *choice}
and of names defined later: {conditions: {c: {and: [a, b, true]}, a: true, b: {or: [false, a]}}, value: *choice}
and stops at the first false: {conditions: {c: {and: [false, missing]}}, value: *choice}
and stops before a function that would fail: {conditions: {c: {and: [false, {yaql: {expression: 1 / 0, data: {}}}]}}, value: *choice}
or stops at the first true: {conditions: {c: {or: [true, 5]}}, value: *choice}
or of a number: {conditions: {c: {or: [0, true]}}, value: *choice}
a condition that is another's name: {conditions: {a: false, c: a}, value: *choice}
a condition that is null: {conditions: {c: null}, value: *choice}
a condition that is a number: {conditions: {c: 1}, value: *choice}
conditions in a cycle: {conditions: {a: {not: c}, c: {not: a}}, value: *choice}
an unused condition that is not a boolean: {conditions: {c: true, unused: 5}, value: *choice}
an unused condition with an undeclared parameter: {conditions: {c: true, unused: {equals: [{get_param: missing}, 1]}}, value: *choice}
an unused condition that is malformed: {conditions: {c: true, unused: {equals: [1]}}, value: *choice}
an unused condition with a forbidden function: {conditions: {c: true, unused: {equals: [{list_join: ["", [a]]}, a]}}, value: *choice}
a condition cannot use list_join: {conditions: {c: {equals: [{list_join: ["", [a]]}, a]}}, value: *choice}
a condition cannot use if: {conditions: {c: {if: [true, true, false]}}, value: *choice}
a condition cannot read a resource: {Value: {value: 1}, conditions: {c: {equals: [{get_attr: [r, value]}, 1]}}, value: *choice}
a condition with a path into a parameter: {parameter: {type: json, default: {k: true}}, conditions: {c: {get_param: [p, k]}}, value: *choice}
a condition with yaql: {conditions: {c: {yaql: {expression: $.data > 1, data: 2}}}, value: *choice}
a condition with yaql that gives a number: {conditions: {c: {yaql: {expression: "1", data: 2}}}, value: *choice}
a condition with yaql before pike: {version: ocata, conditions: {c: {yaql: {expression: "true", data: 2}}}, value: *choice}
a condition with contains: {conditions: {c: {contains: [a, [a]]}}, value: *choice}
conditions before newton: {version: 2016-04-08, conditions: {c: true}, value: a}

an output whose condition is false: {output: {condition: false}, value: a}
an output whose condition is false may be wrong: {output: {condition: false}, value: {get_attr: [missing, a]}}
an output with an inline condition: {output: {condition: {equals: [1, 1]}}, value: a}
an output with an unknown condition: {output: {condition: missing}, value: a}
an output with a null condition: {output: {condition: null}, value: a}
an output's condition before newton: {version: 2016-04-08, output: {condition: false}, value: a}
get_attr of a disabled resource in an output: {resources: &off {x: {type: OS::Heat::Value, condition: false, properties: {value: 1}}}, value: {get_attr: [x, value]}}
get_resource of a disabled resource in an output: {resources: *off, value: {get_resource: x}}
get_attr of a disabled resource in a property: {resources: *off, Value: {value: [{get_attr: [x, value]}]}}
get_resource of a disabled resource in a property: {resources: *off, Value: {value: [{get_resource: x}]}}
depends_on a disabled resource: {resources: *off, resource: {type: OS::Heat::Value, depends_on: x, properties: {value: 1}}}
a disabled resource may have an unknown type: {resource: {type: No::Such::Type, condition: false}, value: a}
a disabled resource may name what does not exist: {resource: {type: OS::Heat::Value, condition: false, depends_on: missing, properties: {value: {get_resource: missing}}}, value: a}
a disabled resource with a malformed function: {resource: {type: OS::Heat::Value, condition: false, properties: {value: {list_join: a}}}, value: a}
a disabled resource with an unknown key: {resource: {type: OS::Heat::None, condition: false, colour: red}, value: a}
a resource with a null condition:
  {resource: {type: OS::Heat::Value, condition: null, properties: {value: 1}},
   differs: {because: Null counts as left out, answer: {value: 1}}}
a resource's condition before newton: {version: 2016-04-08, resource: {type: OS::Heat::None, condition: true}, value: a}
