"""The commands: options, consent, the audit log, files and uploads, for dsh and a terminal.

They are programs like any other that uses the narrator, and reach it only through its public API.
"""
