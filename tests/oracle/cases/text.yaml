list_join of an empty list: {value: {list_join: [",", []]}}
list_join of null: {value: {list_join: [",", null]}}
list_join of an empty string for a list: {value: {list_join: [",", ""]}}
list_join of a string for a list: {value: {list_join: [",", abc]}}
list_join of a map for a list: {value: {list_join: [",", {a: b}]}}
list_join with a null item: {value: {list_join: [",", [a, null, b]]}}
list_join with an integer item: {value: {list_join: [",", [a, 1]]}}
list_join with a boolean item: {value: {list_join: [",", [a, true]]}}
list_join writes structures as sorted JSON: {value: {list_join: [";", [{b: 1, a: é}, [1, null]]]}}
list_join with empty structures: {value: {list_join: [";", [{}, [], a]]}}
list_join of several lists: {value: {list_join: ["-", [a], null, [b, c]]}}
list_join of no list: {value: {list_join: [","]}}
list_join with a numeric delimiter: {value: {list_join: [1, [a, b]]}}
list_join with a null delimiter: {value: {list_join: [null, [a, b]]}}
list_join whose arguments come from a function: {value: {list_join: {list_concat: [[","], [[a, b]]]}}}
old list_join takes one list: {version: 2015-04-30, value: {list_join: [",", [a], [b]]}}
old list_join takes no structures: {version: 2015-04-30, value: {list_join: [",", [{a: b}]]}}
old list_join with a null item: {version: 2015-04-30, value: {list_join: [",", [a, null]]}}
old list_join with an integer item: {version: 2015-04-30, value: {list_join: [",", [a, 1]]}}
old list_join of an empty string for a list: {version: 2015-04-30, value: {list_join: [",", ""]}}

str_replace takes the longest placeholder first: {value: {str_replace: {template: $a $ab, params: {$a: x, $ab: y}}}}
str_replace never looks inside a replacement: {value: {str_replace: {template: aa b, params: {aa: b, b: aa}}}}
str_replace prefers longer to leftmost: {value: {str_replace: {template: abcd, params: {ab: "1", bcd: "2"}}}}
str_replace breaks ties by the alphabet: {value: {str_replace: {template: cba, params: {cb: "1", ba: "2"}}}}
str_replace spells scalars: {value: {str_replace: {template: A B C D, params: {A: 1, B: 1.50, C: true, D: null}}}}
str_replace writes structures as sorted JSON: {value: {str_replace: {template: A B C, params: {A: {z: 1, a: [true]}, B: [], C: [é]}}}}
str_replace with no params: {value: {str_replace: {template: a, params: {}}}}
str_replace with null params: {value: {str_replace: {template: a, params: null}}}
str_replace with a list for params: {value: {str_replace: {template: a, params: [a]}}}
str_replace without params: {value: {str_replace: {template: a}}}
str_replace with a further key: {value: {str_replace: {template: a, params: {a: b}, note: c}}}
str_replace of null: {value: {str_replace: {template: null, params: {a: b}}}}
str_replace of a number: {value: {str_replace: {template: 11, params: {"1": b}}}}
str_replace of a list: {value: {str_replace: {template: [a], params: {a: b}}}}
str_replace with an empty placeholder: {value: {str_replace: {template: ab, params: {"": x}}}}
str_replace with params from a function: {value: {str_replace: {template: a b, params: {map_merge: [{a: x}, {b: y}]}}}}
str_replace whose arguments come from a function: {value: {str_replace: {map_merge: [{template: a}, {params: {a: b}}]}}}
str_replace is not a regular expression: {value: {str_replace: {template: "a.c abc", params: {a.c: '\1'}}}}
old str_replace takes no structures: {version: 2015-04-30, value: {str_replace: {template: A, params: {A: [1]}}}}
old str_replace spells scalars: {version: 2013-05-23, value: {str_replace: {template: A B C D, params: {A: 1, B: 1.5, C: false, D: null}}}}
str_replace_strict with an unused placeholder: {value: {str_replace_strict: {template: a, params: {a: x, b: y}}}}
str_replace_strict with a placeholder only inside a longer one: {value: {str_replace_strict: {template: ab, params: {a: x, ab: y}}}}
str_replace_strict with an empty value: {value: {str_replace_strict: {template: a-, params: {a: ""}}}}
str_replace_vstrict with an empty value: {value: {str_replace_vstrict: {template: a, params: {a: ""}}}}
str_replace_vstrict with null: {value: {str_replace_vstrict: {template: a, params: {a: null}}}}
str_replace_vstrict with an empty list: {value: {str_replace_vstrict: {template: a, params: {a: []}}}}
str_replace_vstrict with zero and false: {value: {str_replace_vstrict: {template: A B, params: {A: 0, B: false}}}}
str_replace_vstrict with an unused placeholder: {value: {str_replace_vstrict: {template: a, params: {a: x, b: y}}}}

str_split keeps empty parts and spaces: {value: {str_split: [",", "a,, b,"]}}
str_split of an empty string: {value: {str_split: [",", ""]}}
str_split of null: {value: {str_split: [",", null]}}
str_split of a number: {value: {str_split: [".", 1.5]}}
str_split with an index as text: {value: {str_split: [",", "a,b", "1"]}}
str_split with a negative index: {value: {str_split: [",", "a,b", -1]}}
str_split with a fractional index: {value: {str_split: [",", "a,b", 1.7]}}
str_split with a null index: {value: {str_split: [",", "a,b", null]}}
str_split past the end: {value: {str_split: [",", "a,b", 2]}}
str_split with a word for an index: {value: {str_split: [",", "a,b", x]}}
str_split with an empty delimiter: {value: {str_split: ["", ab]}}
str_split with a null delimiter: {value: {str_split: [null, " a  b"]}}
str_split with a fourth argument: {value: {str_split: [",", "a,b", 0, 1]}}
str_split with one argument: {value: {str_split: [","]}}

digest with md5: {value: {digest: [md5, abc]}}
digest with an algorithm in capitals: {value: {digest: [SHA256, abc]}}
digest of an empty string: {value: {digest: [sha1, ""]}}
digest of Latin-1 text: {value: {digest: [md5, é]}}
digest of text beyond Latin-1: {value: {digest: [md5, €]}}
digest of a number: {value: {digest: [md5, 1]}}
digest of null: {value: {digest: [md5, null]}}
digest with an unknown algorithm: {value: {digest: [crc32, a]}}
digest with three arguments: {value: {digest: [md5, a, b]}}

make_url with every part: {value: {make_url: {scheme: http, username: u, password: p, host: h.example, port: 80, path: /a, query: {q: 1}, fragment: f}}}
make_url with no part: {value: {make_url: {}}}
make_url with only a host: {value: {make_url: {host: h.example}}}
make_url with no host: {value: {make_url: {scheme: file, path: /a}}}
make_url with an unusual scheme and no host: {value: {make_url: {scheme: mysql+pymysql, path: a}}}
make_url adds the slash of a path: {value: {make_url: {scheme: http, host: h.example, path: a/b}}}
make_url brackets an IPv6 host: {value: {make_url: {scheme: http, host: "2001:db8::1", port: "8080"}}}
make_url keeps the brackets of a host: {value: {make_url: {scheme: http, host: "[2001:db8::1]"}}}
make_url quotes each part its own way: {value: {make_url: {scheme: http, username: "a@/ b", password: "p:/ é", host: "h /x", path: "/a b?;c", query: {"k /": "v &/=é"}, fragment: "f #/"}}}
make_url with a password alone: {value: {make_url: {host: h.example, password: p}}}
make_url spells query values: {value: {make_url: {host: h.example, query: {z: true, a: null, m: [1, x]}}}}
make_url with port 0: {value: {make_url: {host: h.example, port: 0}}}
make_url with a port too high: {value: {make_url: {host: h.example, port: 65536}}}
make_url with an empty port: {value: {make_url: {host: h.example, port: ""}}}
make_url with a null host: {value: {make_url: {host: null}}}
make_url with a host that a function makes null: {value: {make_url: {scheme: http, host: {str_split: [",", null]}}}}
make_url with a colon in the scheme: {value: {make_url: {scheme: "http:", host: h.example}}}
make_url with an unknown part: {value: {make_url: {hostname: h.example}}}
make_url whose arguments come from a function: {value: {make_url: {map_merge: [{host: h.example}, {port: 1}]}}}
