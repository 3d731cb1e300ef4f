(function_declaration name: (_) @name) @function
(method_declaration name: (_) @name) @function
(method_elem name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec (identifier) @name) @variable
(var_spec name: (_) @name) @variable
(short_var_declaration left: (expression_list . (identifier) @name) right: (expression_list . (func_literal))) @function
(field_declaration name: (_) @name) @field
