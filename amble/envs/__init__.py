"""What a creature is asked to do: tasks, batch evaluation, the audit and Gymnasium."""
