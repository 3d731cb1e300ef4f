(function_definition
  declarator: [
    (function_declarator declarator: [(identifier) (field_identifier)] @name)
    (_ (function_declarator declarator: [(identifier) (field_identifier)] @name))
    (pointer_declarator (pointer_declarator (function_declarator declarator: (identifier) @name)))
  ]) @function
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name) @variable
(struct_specifier name: (type_identifier) @name body: (_)) @type
(union_specifier name: (type_identifier) @name body: (_)) @type
(enum_specifier name: (type_identifier) @name body: (_)) @type
(type_definition
  declarator: [
    (type_identifier) @name
    (_ declarator: (type_identifier) @name)
    (function_declarator (parenthesized_declarator (_ (type_identifier) @name)))
  ]) @type
(enumerator name: (_) @name) @variable
(declaration
  declarator: [
    (identifier) @name
    (pointer_declarator declarator: (identifier) @name)
    (array_declarator declarator: (identifier) @name)
    (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])
  ]) @variable
(field_declaration
  declarator: [
    (field_identifier) @name
    (_ (field_identifier) @name)
    (_ (function_declarator (field_identifier) @name))
    (function_declarator (parenthesized_declarator (_ (field_identifier) @name)))
  ]) @field
; A prototype counts as a field, so that a bare name means the function's body.
(declaration
  declarator: [
    (function_declarator declarator: (identifier) @name)
    (pointer_declarator (function_declarator declarator: (identifier) @name))
  ]) @field
(struct_specifier name: (_) body: (_)) @owner
