_REGRESS_COMPLETE=fish_source regress | source
