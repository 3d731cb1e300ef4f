(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(alias name: (_) @name) @function
(class name: [(constant) @name (scope_resolution name: (_) @name)]) @type
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @type
(assignment left: (constant) @name) @variable
(assignment left: (instance_variable) @name) @field
(keyword_parameter name: (_) @name) @parameter
; These calls define a method for each symbol, or for the first.
(call
  method: (identifier) @_macro
  arguments: (argument_list (simple_symbol) @name)
  (#any-of? @_macro "attr_reader" "attr_writer" "attr_accessor" "delegate")) @field
(call
  method: (identifier) @_macro
  arguments: (argument_list . (simple_symbol) @name)
  (#any-of? @_macro "define_method" "alias_method" "scope" "attribute" "belongs_to" "has_one" "has_many")) @function
(module name: (_)) @owner
[(method) (singleton_method)] @scope
