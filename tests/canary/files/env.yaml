parameters:
  items: [first, $list]
  document: {inner: [$json]}
parameter_defaults:
  deep: $parameter_default
