"""The gateway under load, beside nginx and mitmproxy. For Linux."""
