"""Finding configs and editing them: overrides, schedules and recipes."""
