# Documents
both CFN version keys: {text: '{"AWSTemplateFormatVersion": "2010-09-09", "HeatTemplateFormatVersion": "2012-12-12", "Outputs": {"result": {"Value": "a"}}}'}
CFN and HOT version keys: {text: '{"AWSTemplateFormatVersion": "2010-09-09", "heat_template_version": "wallaby", "Outputs": {"result": {"Value": "a"}}}'}
the other CFN key's date: {text: '{"AWSTemplateFormatVersion": "2012-12-12", "Outputs": {"result": {"Value": "a"}}}'}
CFN in YAML with an unquoted date: {text: "HeatTemplateFormatVersion: 2012-12-12\nOutputs: {result: {Value: a}}\n"}
CFN with no version: {text: '{"Resources": {}, "Outputs": {"result": {"Value": "a"}}}'}
CFN with short tags: {text: "AWSTemplateFormatVersion: 2010-09-09\nOutputs: {result: {Value: !Ref 'AWS::Region'}}\n"}
a Metadata section: {version: aws, sections: {Metadata: {a: b}}, value: a}
a HOT section in CFN: {version: aws, sections: {resources: {}}, value: a}
Conditions in Heat's CFN version: {version: cfn, conditions: {c: true}, value: a}
null CFN sections: {version: aws, sections: {Parameters: null, Mappings: null, Resources: null, Description: null}, value: a}
Mappings that is a list: {version: aws, sections: {Mappings: [a]}, value: a}
Resources that is a list: {version: aws, sections: {Resources: [a]}, value: a}
an output with an unknown key in CFN: {version: aws, value: a, output: {Export: {Name: b}}}
an output with HOT's value key: {text: '{"AWSTemplateFormatVersion": "2010-09-09", "Outputs": {"result": {"value": "a"}}}'}

# Parameters
a String: {version: aws, parameter: {Type: String, Default: 5}}
a Number: {version: aws, parameter: {Type: Number}, given: "1.5"}
a Number that is not one: {version: aws, parameter: {Type: Number}, given: a}
a Boolean: {version: aws, parameter: {Type: Boolean, Default: "yes"}}
a Json: {version: aws, parameter: {Type: Json, Default: '{"a": [1]}'}}
a CommaDelimitedList: {version: aws, parameter: {Type: CommaDelimitedList, Default: "a, b"}}
a Type in HOT's spelling: {version: aws, parameter: {Type: string, Default: a}}
an Integer: {version: aws, parameter: {Type: Integer, Default: 1}}
a List: {version: aws, parameter: {Type: List, Default: [a]}}
a Map: {version: aws, parameter: {Type: Map, Default: {a: b}}}
one of Amazon's own types: {version: aws, parameter: {Type: "List<Number>", Default: "1,2"}}
no Type: {version: aws, parameter: {Default: a}}
a CFN parameter with no value: {version: aws, parameter: {Type: String}}
a CFN parameter with an unknown key: {version: aws, parameter: {Type: String, Default: a, Colour: red}}
a CFN parameter with HOT's keys: {version: aws, parameter: {Type: String, Default: a, hidden: true}}
a Label: {version: aws, parameter: {Type: String, Default: a, Label: b, Description: c}}
NoEcho: {version: aws, parameter: {Type: String, Default: a, NoEcho: "true"}}
NoEcho that is no boolean: {version: aws, parameter: {Type: String, Default: a, NoEcho: perhaps}}
AllowedValues that hold: {version: aws, parameter: {Type: String, AllowedValues: [a, 1], ConstraintDescription: x}, given: "1"}
AllowedValues that do not: {version: aws, parameter: {Type: String, AllowedValues: [a, b]}, given: c}
AllowedValues against the Default: {version: aws, parameter: {Type: String, AllowedValues: [a], Default: c}, given: a}
AllowedValues that is text: {version: aws, parameter: {Type: String, AllowedValues: ab}, given: a}
empty AllowedValues: {version: aws, parameter: {Type: String, AllowedValues: []}, given: a}
AllowedValues of a Number: {version: aws, parameter: {Type: Number, AllowedValues: ["1", "2"]}, given: 2}
AllowedValues of a list: {version: aws, parameter: {Type: CommaDelimitedList, AllowedValues: [a, b]}, given: "a,c"}
AllowedValues of a Boolean: {version: aws, parameter: {Type: Boolean, AllowedValues: ["True", "true", "False", "false"]}, given: true}
AllowedPattern that holds: {version: aws, parameter: {Type: String, AllowedPattern: "[a-z]+"}, given: ab}
AllowedPattern that holds for a part: {version: aws, parameter: {Type: String, AllowedPattern: "[a-z]+"}, given: ab1}
AllowedPattern of a Number: {version: aws, parameter: {Type: Number, AllowedPattern: "[0-9]+"}, given: 1}
lengths as text: {version: aws, parameter: {Type: String, MinLength: "1", MaxLength: "2"}, given: ab}
too short for MinLength: {version: aws, parameter: {Type: String, MinLength: 3}, given: ab}
too long for MaxLength: {version: aws, parameter: {Type: String, MaxLength: 0}, given: ab}
MinLength that is no number: {version: aws, parameter: {Type: String, MinLength: a}, given: ab}
MinLength of a list: {version: aws, parameter: {Type: CommaDelimitedList, MinLength: 3}, given: "aaa,b"}
MinLength of a Number: {version: aws, parameter: {Type: Number, MinLength: 1}, given: 1}
within MinValue and MaxValue: {version: aws, parameter: {Type: Number, MinValue: "0.5", MaxValue: 2}, given: 2}
below MinValue: {version: aws, parameter: {Type: Number, MinValue: 0}, given: -1}
MinValue of a String: {version: aws, parameter: {Type: String, MinValue: 0}, given: "1"}
a CFN parameter from an environment: {version: aws, parameter: {Type: CommaDelimitedList}, environments: [{parameter_merge_strategies: {p: merge}, parameters: {p: a}}, {parameters: {p: b}}]}

# Resources
a resource's every key: {version: aws, resources: {n: {Type: OS::Heat::None}}, resource: {Type: OS::Heat::Value, Description: d, Properties: {value: a}, Metadata: {a: {Ref: n}}, DependsOn: n, DeletionPolicy: Retain}}
a CFN resource with an unknown key: {version: aws, resource: {Type: OS::Heat::Value, Properties: {value: a}, CreationPolicy: {a: b}}}
a CFN resource with HOT's keys: {version: aws, resource: {Type: OS::Heat::Value, Properties: {value: a}, depends_on: missing}}
a CFN resource with no Type: {version: aws, resource: {Properties: {value: a}}}
DependsOn a list: {version: aws, resources: {n: {Type: OS::Heat::None}}, resource: {Type: OS::Heat::Value, Properties: {value: a}, DependsOn: [n]}}
DependsOn nothing that exists: {version: aws, resource: {Type: OS::Heat::Value, Properties: {value: a}, DependsOn: missing}}
a DeletionPolicy in lower case: {version: aws, resource: {Type: OS::Heat::Value, Properties: {value: a}, DeletionPolicy: retain}}
a DeletionPolicy from a parameter: {version: aws, parameter: {Type: String, Default: Retain}, resource: {Type: OS::Heat::Value, Properties: {value: a}, DeletionPolicy: {Ref: p}}}
Properties that is a list: {version: aws, resource: {Type: OS::Heat::None, Properties: [a]}, value: a}

# Functions
HOT's functions are data in CFN: {version: aws, value: [{get_param: p}, {get_file: a}, {list_join: [",", [a]]}]}
Amazon's later functions: {version: aws, value: {"Fn::Sub": a}}
Ref of the region: {version: aws, value: {Ref: AWS::Region}}
Ref of the stack's id: {version: aws, value: {"Fn::Select": [2, {"Fn::Split": [":", {Ref: AWS::StackId}]}]}}
Ref of the stack's name: {version: aws, conditions: {c: {"Fn::Equals": [{Ref: AWS::StackName}, ""]}}, value: {"Fn::If": [c, empty, named]}}
Ref of HOT's pseudo parameter: {version: aws, value: {Ref: OS::stack_name}}
Ref of AWS::NoValue: {version: aws, Value: {value: [{Ref: AWS::NoValue}]}}
Ref of nothing in an output: {version: aws, value: {Ref: missing}}
Ref of nothing in a property: {version: aws, Value: {value: {Ref: missing}}}
Ref of a name that is both: {version: aws, parameters: {r: {Type: String, Default: parameter}}, resources: {s: {Type: OS::Heat::TestResource, Properties: {value: {Ref: r}}}}, RandomString: {length: 1, character_sequences: [{sequence: x}]}, value: {"Fn::GetAtt": [s, output]}}
Ref of a list: {version: aws, parameter: {Type: Json, Default: {a: b}}, value: {Ref: [p, a]}}
Ref of a computed name: {version: aws, parameters: {n: {Type: String, Default: p}}, parameter: {Type: String, Default: a}, value: {Ref: {Ref: n}}}
GetAtt with a path: {version: aws, Value: {value: {a: b}}, value: {"Fn::GetAtt": [r, value, a]}}
GetAtt with one item: {version: aws, Value: {value: a}, value: {"Fn::GetAtt": [r]}}
GetAtt with a dot: {version: aws, Value: {value: a}, value: {"Fn::GetAtt": r.value}}
GetAtt of no such attribute: {version: aws, Value: {value: a}, value: {"Fn::GetAtt": [r, missing]}}
GetAtt of no such resource: {version: aws, value: {"Fn::GetAtt": [r, value]}}
CFN's text functions: {version: cfn, value: {"Fn::Base64": {"Fn::Join": ["-", [{"Fn::Replace": [{$a: 1}, x$a]}, {"Fn::Select": ["1", {"Fn::Split": [",", "b,c"]}]}]]}}}
Join of a number: {version: aws, value: {"Fn::Join": ["", [a, 1]]}}
Join of a Number parameter: {version: aws, parameter: {Type: Number, Default: 1}, value: {"Fn::Join": ["", [a, {Ref: p}]]}}
MemberListToMap in CFN: {version: cfn, value: {"Fn::MemberListToMap": [Name, Value, [.member.0.Name=a, .member.0.Value=b]]}}
FindInMap: {version: cfn, sections: &maps {Mappings: {m: {a: {b: found, l: [1, {c: d}], f: {Ref: AWS::Region}, "1": one, n: null}, s: text, l: [x]}}}, parameter: {Type: String, Default: a}, value: [{"Fn::FindInMap": [m, {Ref: p}, b]}, {"Fn::FindInMap": [m, a, l]}, {"Fn::FindInMap": [m, a, n]}]}
FindInMap of a function: {version: aws, sections: *maps, value: {"Fn::FindInMap": [m, a, f]}}
FindInMap by a number: {version: aws, sections: *maps, value: {"Fn::FindInMap": [m, a, 1]}}
FindInMap of no such map: {version: aws, sections: *maps, value: {"Fn::FindInMap": [x, a, b]}}
FindInMap of no such key: {version: aws, sections: *maps, value: {"Fn::FindInMap": [m, a, x]}}
FindInMap of no such key in a property: {version: aws, sections: *maps, Value: {value: {"Fn::FindInMap": [m, x, b]}}}
FindInMap into text: {version: aws, sections: *maps, value: {"Fn::FindInMap": [m, s, b]}}
FindInMap into a list: {version: aws, sections: *maps, value: {"Fn::FindInMap": [m, l, 0]}}
FindInMap with two items: {version: aws, sections: *maps, value: {"Fn::FindInMap": [m, a]}}
FindInMap by a resource's attribute: {version: aws, sections: *maps, Value: {value: b}, value: {"Fn::FindInMap": [m, a, {"Fn::GetAtt": [r, value]}]}}

# Conditions
If: {version: aws, sections: *maps, parameter: {Type: String, Default: found}, conditions: {t: {"Fn::Equals": [{Ref: p}, {"Fn::FindInMap": [m, a, b]}]}, f: false}, value: [{"Fn::If": [t, a, b]}, {"Fn::If": [f, a, b]}]}
If with no else: {version: aws, conditions: {c: true}, value: {"Fn::If": [c, a]}}
If of no such condition: {version: aws, value: {"Fn::If": [c, a, b]}}
If of a condition in place: {version: aws, value: {"Fn::If": [{"Fn::Equals": [a, a]}, a, b]}}
If of a boolean: {version: aws, value: {"Fn::If": [false, a, b]}}
If in Heat's CFN version: {version: cfn, value: {"Fn::If": [c, a, b]}}
Equals outside a condition: {version: aws, value: {"Fn::Equals": [a, a]}}
Not of a list: {version: aws, conditions: {c: {"Fn::Not": [{"Fn::Equals": [a, b]}]}}, value: &if {"Fn::If": [c, "yes", "no"]}}
Not of no list: {version: aws, conditions: {c: {"Fn::Not": true}}, value: *if}
Not of two: {version: aws, conditions: {c: {"Fn::Not": [true, true]}}, value: *if}
Not of a name: {version: aws, conditions: {d: true, c: {"Fn::Not": [d]}}, value: *if}
Not of null: {version: aws, conditions: {c: {"Fn::Not": [null]}}, value: *if}
And and Or: {version: aws, conditions: {c: {"Fn::And": [true, {"Fn::Or": [false, true]}]}}, value: *if}
And of names: {version: aws, conditions: {d: true, c: {"Fn::And": [d, d]}}, value: *if}
And of one: {version: aws, conditions: {c: {"Fn::And": [true]}}, value: *if}
Amazon's way to name a condition: {version: aws, conditions: {d: false, c: {"Fn::Or": [{Condition: d}, false]}}, value: *if}
a condition that is a Boolean parameter: {version: aws, parameter: {Type: Boolean, Default: false}, conditions: {c: {Ref: p}}, value: *if}
a condition that reads a resource: {version: aws, Value: {value: a}, conditions: {c: {"Fn::Equals": [{Ref: r}, a]}}, value: *if}
a condition that joins: {version: aws, conditions: {c: {"Fn::Equals": [{"Fn::Join": ["", [a]]}, a]}}, value: *if}
a condition reads the parameter of a name that is both: {version: aws, parameters: {r: {Type: String, Default: a}}, Value: {value: b}, conditions: {c: {"Fn::Equals": [{Ref: r}, a]}}, value: *if}
a resource whose Condition is false: {version: aws, conditions: {c: false}, resources: {n: {Type: OS::Heat::TestResource, Properties: {fail: true}, Condition: c}}, value: a}
Ref of a resource whose Condition is false: {version: aws, conditions: {c: false}, resources: {n: {Type: OS::Heat::None, Condition: c}}, Value: {value: [{Ref: n}]}}
an output's Ref of a resource whose Condition is false: {version: aws, conditions: {c: false}, resources: {n: {Type: OS::Heat::None, Condition: c}}, value: {Ref: n}}
an output whose Condition is false: {version: aws, conditions: {c: false}, value: a, output: {Condition: c}}
a resource's Condition in Heat's CFN version: {version: cfn, resource: {Type: OS::Heat::Value, Properties: {value: a}, Condition: false}}
an output's Condition in Heat's CFN version: {version: cfn, value: a, output: {Condition: false}}
