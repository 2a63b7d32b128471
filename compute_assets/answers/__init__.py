"""One file for each question. Each turns a selection of the marts into an Answer."""
