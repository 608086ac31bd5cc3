map_merge lets the last one win and is shallow: {value: {map_merge: [{a: {x: 1}, b: 1}, {a: {y: 2}}]}}
map_merge of nothing: {value: {map_merge: []}}
map_merge skips null: {value: {map_merge: [null, {a: 1}]}}
map_merge keeps a null value: {value: {map_merge: [{a: 1}, {a: null}]}}
map_merge with an empty string: {value: {map_merge: ["", {a: 1}]}}
map_merge with an empty list: {value: {map_merge: [[], {a: 1}]}}
map_merge of null: {value: {map_merge: null}}
map_merge of a map: {value: {map_merge: {a: 1, b: 2}}}
map_merge of a repeat: {value: {map_merge: {repeat: {for_each: {K: [a, b]}, template: {K: 1}}}}}

map_replace of keys and values: {value: {map_replace: [{a: x, b: y}, {keys: {a: c}, values: {y: z}}]}}
map_replace onto an existing key: {value: {map_replace: [{a: 1, b: 2}, {keys: {a: b}}]}}
map_replace swapping keys: {value: {map_replace: [{a: 1, b: 2}, {keys: {a: b, b: a}}]}}
map_replace of two keys by one: {value: {map_replace: [{a: 1, b: 2}, {keys: {a: c, b: c}}]}}
map_replace of a key by itself: {value: {map_replace: [{a: 1}, {keys: {a: a}}]}}
map_replace of a key by null: {value: {map_replace: [{a: 1}, {keys: {a: null}}]}}
map_replace of a key by a number: {value: {map_replace: [{a: 1}, {keys: {a: 5}}]}}
map_replace of a value by null: {value: {map_replace: [{a: x}, {values: {x: null}}]}}
map_replace leaves structures alone: {value: {map_replace: [{a: [x], b: {x: x}}, {values: {x: y}}]}}
map_replace of a numeric value: {value: {map_replace: [{a: 1}, {values: {"1": y}}]}}
map_replace with null tables: {value: {map_replace: [{a: 1}, {keys: null, values: null}]}}
map_replace of null: {value: {map_replace: [null, {keys: {a: b}}]}}
map_replace by null: {value: {map_replace: [{a: 1}, null]}}
map_replace with an unknown table: {value: {map_replace: [{a: 1}, {key: {a: b}}]}}
map_replace with one argument: {value: {map_replace: [{a: 1}]}}

list_concat skips null and flattens one level: {value: {list_concat: [[1, [2]], null, [null]]}}
list_concat of nothing: {value: {list_concat: []}}
list_concat with a string: {value: {list_concat: [[a], b]}}
list_concat with an empty string: {value: {list_concat: [[a], ""]}}
list_concat with a map: {value: {list_concat: [[a], {}]}}
list_concat of null: {value: {list_concat: null}}
list_concat_unique and the place of a repeated item: {value: {list_concat_unique: [[a, b, a], [c, b]]}}
list_concat_unique compares structures: {value: {list_concat_unique: [[{a: 1, b: 2}, [1]], [{b: 2, a: 1}, [1]]]}}
list_concat_unique with 1, true and "1": {value: {list_concat_unique: [[1, true, "1", 1.0]]}}

filter removes every occurrence: {value: {filter: [[a, null], [a, b, null, a]]}}
filter compares structures: {value: {filter: [[{a: 1}], [{a: 1}, {a: 2}]]}}
filter does not convert: {value: {filter: [["1"], [1, "1"]]}}
filter by null: {value: {filter: [null, [a]]}}
filter of null: {value: {filter: [[a], null]}}
filter by a string: {value: {filter: [a, [a]]}}
filter of a string: {value: {filter: [[a], abc]}}
filter of an empty string: {value: {filter: [[a], ""]}}

contains finds a structure: {value: {contains: [{a: 1}, [{a: 1}]]}}
contains does not convert: {value: {contains: [1, ["1"]]}}
contains in a string: {value: {contains: [b, abc]}}
contains in a map: {value: {contains: [a, {a: 1, b: 2}]}}
contains in null: {value: {contains: [a, null]}}

repeat permutes in the order written: {value: {repeat: {for_each: {Z: [a, b], A: [c, d]}, template: Z-A}}}
repeat permutes in the order of the alphabet: {value: {repeat: {for_each: {A: [a, b], Z: [c, d]}, template: A-Z}}}
repeat fills keys and nested values: {value: {repeat: {for_each: {X: [a]}, template: {kX: [X, 1, null, {X: XX}]}}}}
repeat looks inside an earlier replacement: {value: {repeat: {for_each: {A: [B], B: [c]}, template: A B}}}
repeat over an empty list: {value: {repeat: {for_each: {A: [], B: [b]}, template: A}}}
repeat over null: {value: {repeat: {for_each: {A: null}, template: A}}}
repeat over no list: {value: {repeat: {for_each: {}, template: A}}}
repeat over numbers: {value: {repeat: {for_each: {A: [1, 2]}, template: A}}}
repeat over maps: {value: {repeat: {for_each: {A: [{k: v}]}, template: A}}}
repeat over a null item: {value: {repeat: {for_each: {A: [null]}, template: xA}}}
repeat over numbers with no string to fill: {value: {repeat: {for_each: {A: [1, 2]}, template: [5]}}}
repeat over a string: {value: {repeat: {for_each: {A: abc}, template: A}}}
repeat over an empty string: {value: {repeat: {for_each: {A: ""}, template: A}}}
repeat over the keys of a map: {value: {repeat: {for_each: {A: {x: 1, y: 2}}, template: A}}}
old repeat takes no map: {version: 2016-04-08, value: {repeat: {for_each: {A: {x: 1}}, template: A}}}
repeat without permutations: {value: {repeat: {for_each: {A: [a, b], B: [c, d]}, template: AB, permutations: false}}}
repeat without permutations over unequal lists: {value: {repeat: {for_each: {A: [a, b], B: [c]}, template: AB, permutations: false}}}
repeat without permutations over null: {value: {repeat: {for_each: {A: [a], B: null}, template: AB, permutations: false}}}
repeat without permutations over a map: {value: {repeat: {for_each: {A: {x: 1}}, template: A, permutations: false}}}
repeat with a word for permutations: {value: {repeat: {for_each: {A: [a]}, template: A, permutations: "false"}}}
old repeat and permutations: {version: ocata, value: {repeat: {for_each: {A: [a, b], B: [c, d]}, template: AB, permutations: false}}}
repeat evaluates its template before filling it: {value: {repeat: {for_each: {X: ["a,b"]}, template: {str_split: [",", X]}}}}
repeat with for_each from a function: {value: {repeat: {for_each: {map_merge: [{A: [a]}]}, template: A}}}
repeat with a list for for_each: {value: {repeat: {for_each: [a], template: A}}}
repeat without a template: {value: {repeat: {for_each: {A: [a]}}}}

yaql reads its data: {value: {yaql: {expression: $.data.l.max() / 2, data: {l: [1, 7]}}}}
yaql gives a list for an iterator: {value: {yaql: {expression: $.data.where($ > 1).select($ * 2), data: [1, 2, 3]}}}
yaql gives a map: {value: {yaql: {expression: "dict($.data.select([$, 1]))", data: [a, b]}}}
yaql gives a map with numeric keys: {value: {yaql: {expression: "dict(1 => 2)", data: null}}}
yaql gives a set: {value: {yaql: {expression: "set(1, 1)", data: null}}}
yaql groups: {value: {yaql: {expression: "$.data.groupBy($[0], $[1])", data: [[a, 1], [a, 2]]}}}
yaql groups with an old-style aggregator: {value: {yaql: {expression: "$.data.groupBy($[0], $[1], [$[0], $[1].sum()])", data: [[a, 1], [a, 2]]}}}
yaql without data: {value: {yaql: {expression: 1 + 1}}}
yaql reads data that is left out: {value: {yaql: {expression: $.data}}}
yaql with a missing key: {value: {yaql: {expression: $.data.b, data: {a: 1}}}}
yaql with bad syntax: {value: {yaql: {expression: "1 +", data: {}}}}
yaql with a number for an expression: {value: {yaql: {expression: 1, data: {}}}}
yaql with a further key: {value: {yaql: {expression: "1", data: {}, note: x}}}
yaql with an expression from a function: {value: {yaql: {expression: {list_join: [" ", ["1", +, "2"]]}, data: {}}}}
yaql with an endless iterator: {value: {yaql: {expression: "sequence()", data: {}}}}
yaql divides by zero: {value: {yaql: {expression: 1 / 0, data: {}}}}
