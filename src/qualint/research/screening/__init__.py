"""Title and abstract screening. Every doubt goes to a person, so no paper is lost."""
