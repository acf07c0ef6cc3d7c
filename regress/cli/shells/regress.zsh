#compdef regress
eval "$(_REGRESS_COMPLETE=zsh_source regress)"
_regress_completion "$@"
