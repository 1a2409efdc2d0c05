"""`strata top`: what reclaim is doing on the machine that it runs on."""
