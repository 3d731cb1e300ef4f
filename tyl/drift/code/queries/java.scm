(method_declaration name: (_) @name) @function
(annotation_type_element_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(enum_constant name: (_) @name) @variable
(field_declaration (variable_declarator name: (_) @name)) @variable
(constant_declaration (variable_declarator name: (_) @name)) @variable
(record_declaration (formal_parameters (formal_parameter name: (_) @name) @field))
[(record_declaration) (annotation_type_declaration)] @owner
[(constructor_declaration) (lambda_expression)] @scope
