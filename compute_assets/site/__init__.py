"""The report, the briefs and the site. `page/` has their templates, styles and scripts."""
