(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @function
; An extension is a class_declaration too. Its name is a user_type, so it owns its members and defines no type.
(class_declaration name: (type_identifier) @name) @type
(protocol_declaration name: (type_identifier) @name) @type
(typealias_declaration "typealias" . (type_identifier) @name) @type
(enum_entry name: (simple_identifier) @name) @variable
(property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(protocol_declaration) @owner
[(init_declaration) (deinit_declaration) (lambda_literal) (computed_property) (willset_didset_block)] @scope
