(function_definition
  declarator: [
    (function_declarator (qualified_identifier scope: (_) @_owner name: (identifier) @name))
    (function_declarator (qualified_identifier name: (qualified_identifier scope: (_) @_owner name: (identifier) @name)))
    (_ (function_declarator (qualified_identifier scope: (_) @_owner name: (identifier) @name)))
  ]) @function
(class_specifier name: (type_identifier) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
; The grammar takes `class EXPORT Name { … }` for a function.
(function_definition type: [(class_specifier !body) (struct_specifier !body)] declarator: (identifier) @name) @type
(class_specifier name: (_) body: (_)) @owner
(lambda_expression) @scope
