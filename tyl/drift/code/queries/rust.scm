(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(enum_variant name: (_) @name) @variable
(field_declaration name: (_) @name) @field
(mod_item name: (_) @name) @field
; The grammar does not read inside a macro's arguments, where `lazy_static!` and its like hold definitions.
(token_tree ["fn" "struct" "enum" "const" "type"] . (identifier) @name @variable)
(token_tree "static" . (identifier) . (identifier) @name @variable)
