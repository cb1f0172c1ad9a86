"""The request inspector: what exactly did the model get? See docs/payload.md."""
