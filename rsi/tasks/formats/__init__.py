"""How each built-in task reads its field's files, in a module of the task's name."""
