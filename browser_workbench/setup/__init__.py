"""Looking after an installation: doctor, updates, settings and the logins of profiles."""
