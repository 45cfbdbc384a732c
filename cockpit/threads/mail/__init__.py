"""Mail as agents and the operator use it: joined to the roster, the rounds and the prompt queues."""
