"""The Working tab: the formulas and numbers behind a posterior, each half-step, the bound and sampling."""
