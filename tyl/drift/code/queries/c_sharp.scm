(method_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(enum_member_declaration name: (_) @name) @variable
(property_declaration name: (_) @name) @variable
(event_declaration name: (_) @name) @variable
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable
(record_declaration (parameter_list (parameter name: (_) @name) @field))
[(struct_declaration) (record_declaration)] @owner
[(constructor_declaration) (accessor_declaration)] @scope
