(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @type
(type_alias_statement left: (type (identifier) @name)) @type
(assignment left: (identifier) @name) @variable
(assignment left: (pattern_list (identifier) @name)) @variable
(assignment left: (attribute object: (identifier) attribute: (identifier) @name)) @field
(parameters (identifier) @name @parameter)
(default_parameter name: (identifier) @name) @parameter
(typed_parameter . (identifier) @name) @parameter
(typed_default_parameter name: (identifier) @name) @parameter
