"""Entry scripts: who gets the stop signal behind a shell or a launcher, and when."""
