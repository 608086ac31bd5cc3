Value keeps what has no type: {Value: {value: [1, "1", {a: null}]}}
Value of null: {Value: {value: null}}
Value with no value: {Value: {type: string}}
Value of null as a string: {Value: {type: string, value: null}}
Value of null as a list: {Value: {type: comma_delimited_list, value: null}}
Value of null as json: {Value: {type: json, value: null}}
Value of null as a number: {Value: {type: number, value: null}}
Value of null as a boolean: {Value: {type: boolean, value: null}}
Value of an integer as a string: {Value: {type: string, value: 5}}
Value of a float as a string: {Value: {type: string, value: 1.5}}
Value of a boolean as a string: {Value: {type: string, value: true}}
Value of a list as a string: {Value: {type: string, value: [a]}}
Value of a map as a string: {Value: {type: string, value: {a: 1}}}
Value of text as a number: {Value: {type: number, value: "1.50"}}
Value of a word as a number: {Value: {type: number, value: x}}
Value of a boolean as a number: {Value: {type: number, value: true}}
Value of yes as a boolean: {Value: {type: boolean, value: "yes"}}
Value of 0 as a boolean: {Value: {type: boolean, value: 0}}
Value of a word as a boolean: {Value: {type: boolean, value: perhaps}}
Value of text as a list: {Value: {type: comma_delimited_list, value: "a, b"}}
Value of empty text as a list: {Value: {type: comma_delimited_list, value: ""}}
Value of mixed items as a list: {Value: {type: comma_delimited_list, value: [1, {a: b}]}}
Value of a number as a list: {Value: {type: comma_delimited_list, value: 5}}
Value of text as json: {Value: {type: json, value: '{"a": 1}'}}
Value of a list as json: {Value: {type: json, value: [1]}}
Value of a word as json: {Value: {type: json, value: x}}
Value of empty text as json: {Value: {type: json, value: ""}}
Value of a number as json: {Value: {type: json, value: 5}}
Value with a type that is not allowed: {Value: {type: integer, value: 5}}
Value with an empty type: {Value: {type: "", value: 5}}
Value with a null type:
  {Value: {type: null, value: 5},
   differs: {because: A null property or list item counts as left out, answer: {value: 5}}}
Value of a resource's integer as a string: {resources: &late {x: {type: OS::Heat::Value, properties: {value: {n: 5, w: word, l: [1]}}}}, Value: {type: string, value: {get_attr: [x, value, n]}}}
Value of a resource's word as a number: {resources: *late, Value: {type: number, value: {get_attr: [x, value, w]}}}
Value of a resource's list as json: {resources: *late, Value: {type: json, value: {get_attr: [x, value, l]}}}
Value of true as text as a boolean: {Value: {type: boolean, value: "True"}}
Value of a list parameter as a list: {parameter: {type: comma_delimited_list, default: "a,b"}, Value: {type: comma_delimited_list, value: {get_param: p}}}
Value of a json parameter's list as json: {parameter: {type: json, default: [1]}, Value: {type: json, value: {get_param: p}}}
Value of a string parameter as a list: {parameter: {type: string, default: "a,b"}, Value: {type: comma_delimited_list, value: {get_param: p}}}
an unknown property: {Value: {value: 1, colour: red}}
an unknown property that is null: {Value: {value: 1, colour: null}}

a string from an integer: {TestResource: {value: 5}}
a string from a float: {TestResource: {value: 1.5}}
a string from a boolean: {TestResource: {value: true}}
a string from a list: {TestResource: {value: [a]}}
a string from an empty list: {TestResource: {value: []}}
a string from a map: {TestResource: {value: {a: 1}}}
null for a string with a default: {TestResource: {value: null}}
null from a function for a string with a default: {TestResource: {value: {str_split: [",", null]}}}
null from a resource for a string with a default: {resources: &nothing {x: {type: OS::Heat::None}}, TestResource: {value: {get_attr: [x, a]}}}
empty text for a string with a default: {TestResource: {value: ""}}
a string from a resource's integer: {resources: {x: {type: OS::Heat::Value, properties: {value: 5}}}, TestResource: {value: {get_attr: [x, value]}}}
a string from a resource's list: {resources: {x: {type: OS::Heat::Value, properties: {value: [a]}}}, TestResource: {value: {get_attr: [x, value]}}}
a number from text: {TestResource: {wait_secs: "0.0"}}
a number from a word: {TestResource: {wait_secs: soon}}
a number from empty text: {TestResource: {wait_secs: ""}}
a number from a boolean: {TestResource: {wait_secs: false}}
a number from a list: {TestResource: {wait_secs: [0]}}
a boolean from FALSE: {TestResource: {fail: "FALSE"}}
a boolean from no: {TestResource: {fail: "no"}}
a boolean from 0: {TestResource: {fail: 0}}
a boolean from empty text: {TestResource: {fail: ""}}
a boolean from null: {TestResource: {fail: null}}
a map from JSON text: {TestResource: {action_wait_secs: '{"create": 0}'}}
a map from empty text: {TestResource: {action_wait_secs: ""}}
a map from an empty list: {TestResource: {action_wait_secs: []}}
a map with an unknown key: {TestResource: {action_wait_secs: {make: 0}}}
a map converts its entries: {TestResource: {action_wait_secs: {create: "0", delete: null}}}

an integer from text: {RandomString: {length: "5"}, value: &length {yaql: {expression: len($.data), data: {get_attr: [r, value]}}}}
an integer from padded text: {RandomString: {length: " 5 "}, value: *length}
an integer from a float: {RandomString: {length: 5.9}, value: *length}
an integer from float text: {RandomString: {length: "5.0"}, value: *length}
an integer from a boolean: {RandomString: {length: true}, value: *length}
an integer from empty text: {RandomString: {length: ""}, value: *length}
null for an integer with a default: {RandomString: {length: null}, value: *length}
null from a resource for an integer with a default: {resources: *nothing, RandomString: {length: {get_attr: [x, a]}}, value: *length}
an integer at the top of its range: {RandomString: {length: 512}, value: *length}
an integer above its range: {RandomString: {length: "513"}, value: *length}
an integer below its range: {RandomString: {length: 0}, value: *length}
a list from text: {RandomString: {character_classes: digits}, value: *length}
a list from empty text: {RandomString: {character_sequences: ""}, value: *length}
a list from a map: {RandomString: {character_classes: {class: digits}}, value: *length}
a list from an empty map: {RandomString: {character_sequences: {}}, value: *length}
a list with a null item:
  {RandomString: {character_classes: [null]}, value: *length,
   differs: {because: A null property or list item counts as left out, answer: refused}}
a list with a null item that needs a key:
  {RandomString: {character_sequences: [null]}, value: *length,
   differs: {because: A null property or list item counts as left out, answer: {value: 32}}}
allowed values in a list's item: {RandomString: {character_classes: [{class: Digits}]}, value: *length}
a list's item is converted: {RandomString: {length: 3, character_classes: [], character_sequences: [{sequence: 7, min: "3"}]}}
a required key is missing: {RandomString: {character_sequences: [{min: 1}]}, value: *length}
null for a required key: {RandomString: {character_sequences: [{sequence: null}]}, value: *length}
minimums longer than the string: {RandomString: {length: 2, character_classes: [{class: digits, min: 3}]}, value: *length}
sequences are added to the default class: {RandomString: {length: 40, character_sequences: [{sequence: x}]}, value: {yaql: {expression: "$.data = 'x' * 40", data: {get_attr: [r, value]}}}}

no classes and no sequences: {RandomString: {character_classes: []}, value: *length}
the old sequence property: {RandomString: {length: 60, sequence: octdigits}, value: {yaql: {expression: "$.data.matches('^[0-7]+$')", data: {get_attr: [r, value]}}}}
the old sequence property beside classes: {RandomString: {sequence: digits, character_classes: [{class: letters}]}, value: *length}
the old sequence property beside sequences: {RandomString: {sequence: digits, character_sequences: [{sequence: x}]}, value: *length}
hexdigits are capitals: {RandomString: {length: 200, character_classes: [{class: hexdigits}]}, value: {yaql: {expression: "$.data.matches('^[0-9A-F]+$')", data: {get_attr: [r, value]}}}}

a config from an integer: {SoftwareConfig: {config: 5}}
a config from a map: {SoftwareConfig: {config: {a: 1}}}
a config that is left out: {SoftwareConfig: {}}
a config that is null:
  {SoftwareConfig: {config: null},
   differs: {because: A null property or list item counts as left out, answer: {value: null}}}
a free map from JSON text: {SoftwareConfig: {config: a, options: '{"a": 1}'}}
a free map from other text: {SoftwareConfig: {config: a, options: a}}
a free map from a list: {SoftwareConfig: {config: a, options: [a]}}
a free map from a list of pairs: {SoftwareConfig: {config: a, options: [[a, b]]}}
a list's item from JSON text: {SoftwareConfig: {config: a, inputs: ['{"name": "x"}']}}
a list from JSON text: {SoftwareConfig: {config: a, inputs: '[{"name": "x"}]'}}
an input with a type in lower case: {SoftwareConfig: {config: a, inputs: [{name: x, type: string}]}}
an input with a word for a boolean: {SoftwareConfig: {config: a, inputs: [{name: 1, replace_on_change: "True"}]}}
an input whose default does not fit its type: {SoftwareConfig: {config: a, inputs: [{name: x, default: [1]}]}}
an input whose default is a list as json: {SoftwareConfig: {config: a, inputs: [{name: x, type: Json, default: [1]}]}}
an input whose default is text as json: {SoftwareConfig: {config: a, inputs: [{name: x, type: Json, default: '{"a": 1}'}]}}
an input whose default is text as a list: {SoftwareConfig: {config: a, inputs: [{name: x, type: CommaDelimitedList, default: "a,b"}]}}
an input whose default is a word as json: {SoftwareConfig: {config: a, inputs: [{name: x, type: Json, default: many}]}}
an input whose default is a number as json: {SoftwareConfig: {config: a, inputs: [{name: x, type: Json, default: 5}]}}
an input whose default is a number as a list: {SoftwareConfig: {config: a, inputs: [{name: x, type: CommaDelimitedList, default: 5}]}}
an input whose default is empty text as a number: {SoftwareConfig: {config: a, inputs: [{name: x, type: Number, default: ""}]}}
an input whose default is a word as a number: {SoftwareConfig: {config: a, inputs: [{name: x, type: Number, default: many}]}}
an input whose default is yes as a boolean: {SoftwareConfig: {config: a, inputs: [{name: x, type: Boolean, default: "yes"}]}}
an input whose default is a float as a string: {SoftwareConfig: {config: a, inputs: [{name: x, default: 1.5}]}}
a free map from a json parameter's empty text: {parameter: {type: json, default: ""}, SoftwareConfig: {config: a, options: {get_param: p}}}
a free map from a parameter's missing path: {parameter: {type: json, default: {}}, SoftwareConfig: {config: a, options: {get_param: [p, x]}}}
a free map from a string parameter: {parameter: {type: string, default: '{"a": 1}'}, SoftwareConfig: {config: a, options: {get_param: p}}}
a free map from a json parameter's list: {parameter: {type: json, default: [a]}, SoftwareConfig: {config: a, options: {get_param: p}}}
