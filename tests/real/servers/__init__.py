"""Real servers, each set up in a test's directory to listen on loopback."""
