"""For each quirk, a small model that shows it. The modules in `cases` register them with `shows`."""
