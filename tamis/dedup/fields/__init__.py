"""The schema: which columns make which fields, what each holds, and what it says about who a record is."""
