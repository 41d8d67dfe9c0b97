#!/usr/bin/env bash
# Makes some drift, and prints hull's report of it as SVG. `make picture` runs it.
set -euo pipefail
source "$(dirname "$0")/throwaway.sh"

{
	hull install ./web
	kubectl scale deployment/web --replicas=5
	sed -i.old 's/Hello from hull/Hello again/' web/values.yaml
} >&2
echo '$ hull drift ./web' >report
CLICOLOR_FORCE=1 NO_COLOR='' hull drift ./web >>report
hull uninstall web >&2

# The namespace is renamed so that the picture is the same on every cluster.
sed -e 's/(namespace [^)]*)/(namespace production)/' -e 's/&/\&amp;/g' -e 's/</\&lt;/g' report |
	awk -v lines="$(wc -l <report)" '
	BEGIN {
		printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"%d\">\n", 20 * lines + 28
		print "<style>text { font: 14px ui-monospace, Menlo, Consolas, monospace; fill: #e6edf3; white-space: pre }"
		print ".c1 { font-weight: bold } .c2, .c90 { fill: #8b949e } .c31 { fill: #ff7b72 } .c32 { fill: #7ee787 } .c33 { fill: #e3b341 } .c36 { fill: #79c0ff }</style>"
		print "<rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#0d1117\"/>"
	}
	{
		gsub(/\033\[0m/, "</tspan>")
		while (match($0, /\033\[[0-9]+m/))
			$0 = substr($0, 1, RSTART - 1) "<tspan class=\"c" substr($0, RSTART + 2, RLENGTH - 3) "\">" substr($0, RSTART + RLENGTH)
		printf "<text x=\"16\" y=\"%d\" xml:space=\"preserve\">%s</text>\n", 20 * NR + 8, $0
	}
	END { print "</svg>" }'
