# Completion for cvocl in fish. The program itself lists the candidates.

function __cvocl_ask
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    command -q $program; and $program completion words -- $words[2..] "$typed" 2>/dev/null
end

complete -c cvocl -f -a '(__cvocl_ask | string match -rv \'^:(chain|files)$\')'
complete -c cvocl -F -n 'contains :files (__cvocl_ask)'
