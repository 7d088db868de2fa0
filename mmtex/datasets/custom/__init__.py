"""Users' own data, in the layouts and formats that they bring."""
