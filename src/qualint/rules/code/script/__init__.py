"""The code checks for JavaScript and TypeScript."""
