(function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(object_declaration name: (_) @name) @type
(type_alias type: (identifier) @name) @type
(enum_entry (identifier) @name) @variable
(property_declaration (variable_declaration . (identifier) @name)) @variable
(class_parameter ["val" "var"] . (identifier) @name) @field
(object_declaration) @owner
[(lambda_literal) (anonymous_initializer) (secondary_constructor) (getter) (setter)] @scope
