a function of a later version is data: {version: 2015-10-15, value: {map_merge: [{a: 1}]}}
functions inside such data still run: {version: 2013-05-23, value: {digest: [{list_join: ["", [a, b]]}]}}
if is data before newton: {version: 2016-04-08, value: {if: [true, a, b]}}
filter is data in newton: {version: newton, value: {filter: [[a], [a]]}}
list_concat is data in ocata: {version: ocata, value: {list_concat: [[a]]}}
equals is data outside a condition: {value: {equals: [1, 1]}}
a function's name beside another key is data: {value: {get_param: a, other: b}}
Fn::GetAtt is data in HOT: {version: 2013-05-23, value: {Fn::GetAtt: [a, b]}}
Fn::Join is removed in 2014: {version: 2014-10-16, value: {Fn::Join: ["", [a]]}}
Ref is removed in 2014: {version: 2014-10-16, value: {Ref: OS::stack_name}}
Fn::Select is removed in liberty: {version: 2015-10-15, value: {Fn::Select: [0, [a]]}}
a removed function in a branch not taken: {value: {if: [true, a, {Ref: b}]}}
an unknown version: {version: 2019-01-01, value: a}
an alias that never existed: {version: mitaka, value: a}

Fn::Join joins: {version: 2013-05-23, value: {Fn::Join: ["-", [a, null, b]]}}
Fn::Join with a number: {version: 2013-05-23, value: {Fn::Join: ["-", [a, 1]]}}
Fn::Split splits: {version: 2013-05-23, value: {Fn::Split: [",", "a, b"]}}
Fn::Split of null: {version: 2013-05-23, value: {Fn::Split: [",", null]}}
Fn::Replace takes the map first: {version: 2013-05-23, value: {Fn::Replace: [{$a: 1, $ab: null}, $a-$ab]}}
Fn::Base64 encodes nothing: {version: 2013-05-23, value: {Fn::Base64: abc}}
Fn::Base64 of a number: {version: 2013-05-23, value: {Fn::Base64: 1}}
Fn::MemberListToMap pairs members: {version: 2013-05-23, value: {Fn::MemberListToMap: [K, V, [.member.0.K=a, .member.0.V=b=c, .member.2.K=d, .member.2.V=e, .member.3.K=f, other=g]]}}
Fn::MemberListToMap with no equals sign: {version: 2013-05-23, value: {Fn::MemberListToMap: [K, V, [a]]}}
Fn::Select with an index as text: {version: 2015-04-30, value: {Fn::Select: ["1", [a, b]]}}
Fn::Select with a negative index: {version: 2015-04-30, value: {Fn::Select: [-1, [a, b]]}}
Fn::Select past the end: {version: 2015-04-30, value: {Fn::Select: [2, [a, b]]}}
Fn::Select with a word for an index: {version: 2015-04-30, value: {Fn::Select: [x, [a, b]]}}
Fn::Select with a fractional index: {version: 2015-04-30, value: {Fn::Select: [1.5, [a, b]]}}
Fn::Select of a missing key: {version: 2015-04-30, value: {Fn::Select: [x, {a: 1}]}}
Fn::Select of a map by a number: {version: 2015-04-30, value: {Fn::Select: [1, {"1": a}]}}
Fn::Select from JSON text: {version: 2015-04-30, value: {Fn::Select: [a, '{"a": [1]}']}}
Fn::Select from other text: {version: 2015-04-30, value: {Fn::Select: [0, abc]}}
Fn::Select from an empty string: {version: 2015-04-30, value: {Fn::Select: [0, ""]}}
Fn::Select from null: {version: 2015-04-30, value: {Fn::Select: [0, null]}}
Fn::GetAZs lists the zones: {version: 2013-05-23, value: {Fn::GetAZs: ""}}
Fn::ResourceFacade in a root stack: {version: 2013-05-23, value: {Fn::ResourceFacade: Metadata}}
Ref to a parameter: {version: 2013-05-23, parameter: {type: number, default: 3}, value: {Ref: p}}
Ref to a list parameter: {version: 2013-05-23, parameter: {type: comma_delimited_list, default: "a,b"}, value: {Ref: p}}
Ref to nothing: {version: 2013-05-23, value: {Ref: missing}}
