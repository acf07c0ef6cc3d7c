eval "$(_REGRESS_COMPLETE=bash_source regress)"
