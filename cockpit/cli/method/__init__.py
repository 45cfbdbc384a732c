"""Commands that guide by the method: the coach, operators, confounds, scale checks and debates."""
