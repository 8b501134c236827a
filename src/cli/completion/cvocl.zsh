#compdef cvocl
# Completion for cvocl in zsh. The program itself lists the candidates.

_cvocl() {
  local program=${${(Q)words[1]}/#\~\//$HOME/} line word found=1
  local -a lines whole unfinished spacing
  lines=(${(f)"$($program completion words -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})

  # The menu shows only the part that is being typed.
  if (( $lines[(Ie):chain] )); then
    compset -P '*[,:=]'
    # The space after a filter gives way to a parameter or another filter.
    [[ -n $compstate[quote] ]] || spacing=(-S ' ' -r ',: ')
  else
    compset -P 1 '--*='
  fi
  for line in ${lines:#:(chain|files)}; do
    word=${${line%%$'\t'*}#${(Q)IPREFIX}}
    line=${${word//\\/\\\\}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}
    if [[ $word == *[:=/] ]]; then unfinished+=($line); else whole+=($line); fi
  done
  _describe value whole "${spacing[@]}" -- unfinished -S '' && found=0
  (( found && $lines[(Ie):files] )) && _files && found=0
  return found
}

if [[ $funcstack[1] == _cvocl ]]; then _cvocl "$@"; else compdef _cvocl cvocl; fi
