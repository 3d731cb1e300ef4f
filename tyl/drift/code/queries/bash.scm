(function_definition name: (word) @name) @function
; Any script may assign to a shell variable, so an assignment is a use of its name rather than its home.
(variable_assignment name: (variable_name) @name) @field
