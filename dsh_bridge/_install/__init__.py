"""Getting a plugin into dsh: scaffolding, generating the JavaScript, profiles and probing."""
