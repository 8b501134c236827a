# shellcheck shell=bash
# Completion for cvocl in bash. The program itself lists the candidates.

# Sets `plain` to $1 without its quotes and backslashes, and `quote` to the quote that is still open.
_cvocl_unquote() {
  local at letter
  plain='' quote=''
  for ((at = 0; at < ${#1}; ++at)); do
    letter=${1:at:1}
    if [[ $letter == "$quote" ]]; then
      quote=''
    elif [[ -z $quote && $letter == [\"\'] ]]; then
      quote=$letter
    elif [[ -z $quote && $letter == \\ ]]; then
      ((++at))
      plain+=${1:at:1}
    else
      plain+=$letter
    fi
  done
}

_cvocl() {
  # Bash cuts words at : and =, so those that no space divides are joined again.
  local rest=${COMP_LINE:0:COMP_POINT} words=('') word space plain quote
  rest=${rest#"${rest%%[![:space:]]*}"}
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    space=${rest%%[![:space:]]*}
    [[ -z $space ]] || words+=('')
    _cvocl_unquote "${rest:${#space}:${#word}}"
    words[-1]+=$plain
    rest=${rest:${#space}+${#word}}
  done
  # For the same reason it replaces only the end of a word.
  local open_quote=$quote kept line
  _cvocl_unquote "$open_quote$2"
  kept=${words[-1]%"$plain"}

  COMPREPLY=()
  while IFS=$'\t' read -r line _; do
    case $line in
      :files) compopt -o default ;;
      :chain) compopt -o nospace ;;
      *)
        line=${line#"$kept"}
        [[ -z $open_quote && $line == *[![:alnum:]_,:=./+-]* ]] && printf -v line %q "$line"
        COMPREPLY+=("$line")
        ;;
    esac
  done < <("${1/#\~\//$HOME/}" completion words -- "${words[@]:1}" 2>/dev/null)
}

complete -F _cvocl cvocl
