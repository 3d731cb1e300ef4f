(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(function_expression name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @type
(class name: (_) @name) @type
(variable_declarator name: (identifier) @name) @variable
(assignment_expression left: (member_expression property: (_) @name)) @field
(pair key: (property_identifier) @name) @field
(export_specifier alias: (identifier) @name) @variable
